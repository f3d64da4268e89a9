#include "collector/capture/coverage/unsampled_time.h"

#include <algorithm>

#include "collector/base/clock.h"
#include "collector/capture/record_parser.h"

namespace prof::capture {
namespace {

// This bounds the memory that a program can make us use.
constexpr size_t kMaxUnsampledPlaces = 4096;
// Few, because each flush writes them all again.
constexpr size_t kMaxUnsampledEntries = 32;

}  // namespace

const char* describe(shared::Gap cause) {
  using shared::Gap;
  switch (cause) {
    case Gap::signal_blocked:
      return "the sampling signal was blocked, by a raw system call or a mask filled with memset; block "
             "signals with sigfillset and pthread_sigmask, which leave it alone";
    case Gap::copying:
      return "prof used it to copy deep stacks, or those of heap samples";
    case Gap::ring_full:
      return "samples were lost because the collector fell behind; record at a lower --frequency";
    case Gap::system_call_dispatch:
      return "syscall user dispatch would have trapped the sampling handler; exempt libc from it";
    case Gap::no_timer:
      return "there was no CPU timer to be had; raise ulimit -i, or let a seccomp filter allow timer_create "
             "and sigaltstack";
    case Gap::seccomp_filter:
      return "a seccomp filter forbids returning from a signal handler; let it allow rt_sigreturn";
    case Gap::go_without_libc:
      return "Go starts its threads without libc; build with CGO_ENABLED=1 and -ldflags=-linkmode=external";
    case Gap::handler_replaced:
      return "the sampling handler was replaced, by a raw sigaction or exec that went round libc";
    case Gap::no_ring:
      return "there was no ring to be had; raise ulimit -v or vm.max_map_count, or let a seccomp filter "
             "allow mremap";
    case Gap::io_uring_worker:
      return "io_uring workers run in the kernel and take no signals; requests that complete at once need "
             "none, and perf can sample them";
    case Gap::foreign_thread:
      return "the thread was started round pthread_create: by a raw clone, by libc for aio or getaddrinfo_a, "
             "or in the course of a dlmopen; start it with pthread_create";
    case Gap::foreign_process:
      return "the process was started by a raw system call, or has yet to load libprof.so; start it through "
             "libc";
    case Gap::thread_ending:
      return "the thread had ended, and ran its last destructors or, as the last one, the exit handlers; "
             "call exit to have those sampled";
    case Gap::killed:
      return "the process had been killed, and the kernel was freeing its memory or writing its core";
    case Gap::dormant:
      return "the thread ran too little to notice that the idle recording had begun to sample, or its "
             "process has "
             "since shut the collector out; capture for longer, or record with --clock timer";
    case Gap::missed_by_ticks:
    case Gap::none:
      break;
  }
  return "threads ran too briefly for the kernel's tick to meet them";
}

void UnsampledTime::add(shared::Gap cause, const Place& place, int64_t cpu_ns) {
  if (cpu_ns <= 0) return;
  std::tuple key{cause, place.program, place.thread};
  if (sums_.size() >= kMaxUnsampledPlaces && !sums_.contains(key)) key = {cause, "", ""};
  Sum& sum = sums_.try_emplace(std::move(key), Sum{place.tid}).first->second;
  ++sum.threads;
  sum.cpu_ns = add_cpu_time(sum.cpu_ns, cpu_ns);
}

void UnsampledTime::subtract(const UnsampledTime& earlier) {
  for (auto& [key, sum] : sums_) {
    const auto before = earlier.sums_.find(key);
    if (before != earlier.sums_.end()) sum.cpu_ns -= before->second.cpu_ns;
  }
}

std::vector<Unsampled> UnsampledTime::entries() const {
  std::vector<Unsampled> named;
  for (const auto& [key, sum] : sums_) {
    const auto& [cause, program, thread] = key;
    if (sum.cpu_ns > 0)
      named.push_back({describe(cause), program, thread, sum.first_tid, sum.threads, sum.cpu_ns});
  }
  std::ranges::stable_sort(named, std::greater(), &Unsampled::cpu_ns);
  std::vector<Unsampled> entries;
  std::map<std::string, Unsampled> rest;
  for (Unsampled& entry : named) {
    if (entries.size() < kMaxUnsampledEntries && !entry.program.empty() && entry.cpu_ns >= kMillisecondNs) {
      entries.push_back(std::move(entry));
      continue;
    }
    Unsampled& others =
        rest.try_emplace(entry.cause, Unsampled{.cause = entry.cause, .threads = 0}).first->second;
    others.threads += entry.threads;
    others.cpu_ns = add_cpu_time(others.cpu_ns, entry.cpu_ns);
  }
  for (auto& [cause, others] : rest) {
    if (others.cpu_ns >= kMillisecondNs) entries.push_back(std::move(others));
  }
  return entries;
}

}  // namespace prof::capture
