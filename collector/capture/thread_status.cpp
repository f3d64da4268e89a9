#include "collector/capture/thread_status.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <iterator>
#include <sstream>

#include "collector/base/clock.h"
#include "collector/base/proc.h"

namespace prof::capture {
namespace {

// The rest of the line that starts with `label`, which starts with a newline.
std::string_view status_field(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find('\n'));
}

uint64_t leading_number(std::string_view text, int base = 10) {
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

// Of a stat file, those after the name. The first is the state.
std::vector<std::string_view> stat_fields(std::string_view text) {
  std::vector<std::string_view> fields;
  const size_t close = text.rfind(") ");
  for (text.remove_prefix(close != std::string_view::npos ? close + 2 : text.size()); !text.empty();)
    fields.push_back(take_field(text, ' '));
  return fields;
}

}  // namespace

bool ThreadAddress::exists() const { return syscall(SYS_tgkill, pid, tid, 0) == 0 || errno == EPERM; }

Descriptor ThreadAddress::open_file(const char* name) const {
  if (!proc_has_our_pids()) return {};
  return Descriptor(open(fmt::format("/proc/{}/task/{}/{}", pid, tid, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string ThreadAddress::read_file(const char* name) const {
  return read_process_file(pid, fmt::format("task/{}/{}", tid, name));
}

std::optional<ThreadStatus> read_thread_status(const ThreadAddress& thread) {
  const std::string text = thread.read_file("status");
  if (text.empty()) return std::nullopt;
  const std::string_view ids = status_field(text, "\nNSpid:");
  const std::string_view queue = status_field(text, "\nSigQ:\t");     // "queued/limit"
  const std::string_view caught = status_field(text, "\nSigCgt:\t");  // gVisor does not say
  const uint64_t limit = std::min<uint64_t>(leading_number(queue.substr(queue.find('/') + 1)), INT32_MAX);
  return ThreadStatus{static_cast<pid_t>(leading_number(ids.substr(ids.rfind('\t') + 1))),
                      leading_number(status_field(text, "\nSigBlk:\t"), 16),
                      caught.empty() ? UINT64_MAX : leading_number(caught, 16),
                      std::max<uint64_t>(leading_number(status_field(text, "\nSeccomp_filters:\t")),
                                         status_field(text, "\nSeccomp:\t") == "2" ? 1 : 0),
                      static_cast<int64_t>(limit - leading_number(queue))};
}

std::optional<ThreadStat> read_thread_stat(const ThreadAddress& thread) {
  constexpr uint64_t kIoWorkerFlag = 0x10;  // PF_IO_WORKER
  const std::string text = thread.read_file("stat");
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  const std::vector<std::string_view> fields = stat_fields(text);
  if (fields.size() < 13 || fields[0].empty() || open > close) return std::nullopt;
  const auto ticks_ns = [](std::string_view ticks) {
    return static_cast<int64_t>(leading_number(ticks)) * (kSecondNs / sysconf(_SC_CLK_TCK));
  };
  return ThreadStat{text.substr(open + 1, close - open - 1),
                    fields[0][0],
                    (leading_number(fields[6]) & kIoWorkerFlag) != 0,
                    ticks_ns(fields[11]),
                    ticks_ns(fields[12]),
                    static_cast<pid_t>(leading_number(fields[1]))};
}

std::optional<ProcessMemory> read_process_memory_use(pid_t id, const shared::MemoryCounts& earlier) {
  const std::string text = read_process_file(id, "stat");
  const std::vector<std::string_view> fields = stat_fields(text);
  // One that is exiting has let go of its memory.
  if (fields.size() < 22 || fields[21] == "0") return std::nullopt;
  ProcessMemory memory{{0, leading_number(fields[7]), leading_number(fields[9])},
                       leading_number(fields[21]) * static_cast<uint64_t>(getpagesize())};
  memory.counts.peak_resident_bytes = memory.resident_bytes;
  if (memory.counts.minor_faults == earlier.minor_faults &&
      memory.counts.major_faults == earlier.major_faults)
    return memory;
  const std::string status = read_process_file(id, "status");
  const std::string_view peak = status_field(status, "\nVmHWM:\t");
  memory.counts.peak_resident_bytes =
      std::max(memory.resident_bytes,
               leading_number(peak.substr(std::min(peak.find_first_not_of(' '), peak.size()))) << 10);
  return memory;
}

std::optional<SchedulerCounts> read_scheduler_counts(const Descriptor& schedstat) {
  std::array<char, 80> text{};
  if (pread(schedstat.get(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  char* next = text.data();
  SchedulerCounts counts;
  counts.running_ns = std::strtoll(next, &next, 10);
  counts.runnable_ns = std::strtoll(next, &next, 10);
  counts.turns = std::strtoll(next, &next, 10);
  if (counts.turns == 0) return std::nullopt;
  return counts;
}

std::optional<int64_t> read_thread_cpu_ns(const ThreadAddress& thread) {
  if (const auto counts = read_scheduler_counts(thread.open_file("schedstat"))) return counts->running_ns;
  const std::optional<ThreadStat> stat = read_thread_stat(thread);
  return stat ? std::optional(stat->user_ns + stat->kernel_ns) : std::nullopt;
}

std::vector<pid_t> list_threads(pid_t pid) {
  return proc_has_our_pids() ? list_proc_folder(fmt::format("/proc/{}/task", pid)) : std::vector<pid_t>();
}

std::vector<pid_t> list_children(const ThreadAddress& thread) {
  std::istringstream list(thread.read_file("children"));
  return {std::istream_iterator<pid_t>(list), {}};
}

}  // namespace prof::capture
