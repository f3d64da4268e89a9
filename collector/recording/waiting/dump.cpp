#include "collector/recording/waiting/dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "collector/analysis/short_names.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/capture/thread_status.h"
#include "collector/recording/waiting/blocked_stacks.h"
#include "collector/recording/waiting/thread_reader.h"

namespace prof::recording {
namespace {

// Enough to find some of a pool in a debugger, and few enough for one line or two.
constexpr size_t kMostThreadsNamed = 8;

std::string describe_position(const DumpedThread& thread) {
  std::string text = terminal_text(thread.state) + "\n";
  for (const auto& [key, value] : thread.labels)
    text += log_line(fmt::format("  label {}={}", key, value)) + "\n";
  for (auto frame = thread.frames.begin(); frame != thread.frames.end();) {
    const auto other =
        std::find_if(frame, thread.frames.end(), [&](const auto& next) { return next != *frame; });
    const std::string repeats = other - frame > 1 ? fmt::format("  ({} times)", other - frame) : "";
    text += "    " + log_line(*frame) + repeats + "\n";
    frame = other;
  }
  return text;
}

std::string name_threads(const std::vector<const DumpedThread*>& threads) {
  std::string text =
      threads.size() == 1 ? "Thread " : fmt::format("{} threads: ", format_count(threads.size()));
  for (size_t i = 0; i < std::min(threads.size(), kMostThreadsNamed); ++i) {
    const DumpedThread& thread = *threads[i];
    const std::string process = thread.pid == thread.tid ? "" : fmt::format(" in {}", thread.pid);
    text += fmt::format("{}{} ({}{})", i == 0 ? "" : ", ", thread.tid, thread.name, process);
  }
  if (threads.size() > kMostThreadsNamed)
    text += fmt::format(" and {} more", threads.size() - kMostThreadsNamed);
  return log_line(text);
}

class ThreadDumper {
 public:
  ThreadDumper(ProfileRecorder& recorder, StackBuilder& stacks, symbols::Symbolizer& symbolizer)
      : recorder_(recorder), stacks_(stacks), symbolizer_(symbolizer), blocked_stacks_(recorder, stacks) {}

  // Nothing for a thread that has ended.
  std::optional<DumpedThread> dump(const capture::CapturedThread& thread) {
    DumpedThread dumped{
        .pid = thread.claim.pid, .tid = thread.claim.tid, .name = thread.name, .state = "running"};
    const std::optional<capture::ThreadAddress> address = capture::locate_thread(thread.claim);
    if (!address && thread.process.outer_pid != 0) return std::nullopt;
    if (thread.process.in_exec || thread.slot.in_exec.load(std::memory_order_relaxed) != 0) {
      return std::nullopt;  // it is listed as the program that it has become
    }
    if (!address) {
      dumped.state = "in another pid namespace";
    } else if (!thread.runs_captured_image()) {
      dumped.state = "ending";
    } else {
      const ThreadReader::Status status = read(thread.process, *address, thread.slot, dumped);
      if (status == ThreadReader::Status::gone) return std::nullopt;
      if (status == ThreadReader::Status::blocked) return dumped;
    }
    // A thread that gives no samples has only an old one, which would mislead.
    if (const shared::Gap cause = capture::cause_of_silence(thread); cause != shared::Gap::none) {
      dumped.state += fmt::format(", not sampled: {}", capture::describe(cause));
      return dumped;
    }
    const LatestSample& latest = recorder_.latest_sample(thread.id);
    dumped.state += latest.stack == kNone ? ", not yet sampled" : ", as last sampled";
    dumped.frames = frames_of(latest.stack);
    dumped.labels = capture::parse_labels(latest.label_bytes);
    return dumped;
  }

  std::optional<DumpedThread> dump(const capture::CapturedProcess& process, pid_t tid,
                                   const capture::Stranger& stranger) {
    DumpedThread dumped{
        .pid = process.outer_pid, .tid = tid, .name = stranger.place.thread, .state = "running"};
    if (stranger.cause == shared::Gap::io_uring_worker) {
      dumped.state = "in the kernel";
    } else {
      const ThreadReader::Status status =
          read(process, {process.outer_pid, tid}, shared::ThreadSlot{}, dumped);
      if (status == ThreadReader::Status::gone) return std::nullopt;
      if (status == ThreadReader::Status::blocked) return dumped;
    }
    dumped.state += fmt::format(", not sampled: {}", capture::describe(stranger.cause));
    return dumped;
  }

 private:
  // Fills in the state of a thread that does not run, and the stack of one that is blocked.
  ThreadReader::Status read(const capture::CapturedProcess& process, const capture::ThreadAddress& address,
                            const shared::ThreadSlot& slot, DumpedThread& dumped) {
    const std::optional<capture::ThreadStat> stat = capture::read_thread_stat(address);
    if (!stat || stat->has_ended()) return ThreadReader::Status::gone;
    dumped.pid = address.pid;
    dumped.tid = address.tid;
    ThreadReader reader(address, slot, false);
    BlockedThread found;
    const capture::SchedulerCounts before = reader.counts().value_or(capture::SchedulerCounts{});
    const ThreadReader::Status status = reader.read_blocked(before, stack_buffer_, found);
    if (status == ThreadReader::Status::refused)
      dumped.state = "unreadable (" + explain_refused_reading() + ")";
    if (status == ThreadReader::Status::blocked) {
      const auto [stack, wait] = blocked_stacks_.build(process, reader, found);
      if (!reader.stood_still(before, found)) return ThreadReader::Status::running;
      dumped.state = fmt::format("{} {}{}", stat->is_stopped() ? "stopped" : "waiting",
                                 found.system_call < 0 ? "" : "in ", wait);
      dumped.frames = frames_of(stack);
      dumped.labels = capture::parse_labels(reader.read_process_marks().labels + found.labels);
    }
    return status;
  }

  std::vector<std::string> frames_of(StackId stack) {
    std::vector<std::string> names;
    std::vector<std::string> places;
    for (; stack != kNone; stack = stacks_.node(stack).parent) {
      const symbols::SymbolizedFrames frames = symbolizer_.names_of(stacks_.node(stack).location);
      for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        names.push_back(frame->function.name);
        places.push_back(frame->line == 0 ? "" : fmt::format("  {}:{}", base_name(frame->file), frame->line));
      }
    }
    std::vector<std::string> lines =
        analysis::short_names(std::vector<std::string_view>(names.begin(), names.end()));
    for (size_t i = 0; i < lines.size(); ++i) lines[i] += places[i];
    return lines;
  }

  ProfileRecorder& recorder_;
  const StackBuilder& stacks_;
  symbols::Symbolizer& symbolizer_;
  std::vector<std::byte> stack_buffer_;
  BlockedStacks blocked_stacks_;
};

}  // namespace

std::string format_dump(const std::vector<DumpedThread>& threads) {
  Interner<std::string> positions;
  std::vector<std::vector<const DumpedThread*>> groups;
  std::set<int32_t> processes;
  for (const DumpedThread& thread : threads) {
    const uint32_t position = positions.id(describe_position(thread));
    groups.resize(positions.size());
    groups[position].push_back(&thread);
    processes.insert(thread.pid);
  }
  std::ranges::stable_sort(groups, {}, [](const auto& group) { return group.size(); });
  std::string text = fmt::format("{} in {}\n", format_count(threads.size(), "thread", "threads"),
                                 format_count(processes.size(), "process", "processes"));
  for (const auto& group : groups) text += "\n" + name_threads(group) + ": " + describe_position(*group[0]);
  return text;
}

std::string dump_threads(capture::Capture& capture, ProfileRecorder& recorder, StackBuilder& stacks,
                         symbols::Symbolizer& symbolizer) {
  capture.take_census();
  recorder.record(capture.find_renamed_threads(true));
  ThreadDumper dumper(recorder, stacks, symbolizer);
  std::vector<DumpedThread> dumped;
  for (const capture::CapturedThread* thread : capture.threads()) {
    if (auto one = dumper.dump(*thread)) dumped.push_back(std::move(*one));
  }
  for (const capture::CapturedProcess* process : capture.processes()) {
    if (process->in_exec) continue;
    // A copy, because unwinding may read the start of one of these threads, which takes it off the list.
    for (const auto& [tid, stranger] : std::map(process->census.threads)) {
      if (auto one = dumper.dump(*process, tid, stranger)) dumped.push_back(std::move(*one));
    }
  }
  std::string text = format_dump(dumped);
  for (const capture::UnprofiledProcess& process : capture.running_unprofiled()) {
    text += "\n" +
            log_line(fmt::format("Process {} ({}) is not recorded: {}", process.pid, process.name,
                                 process.reason)) +
            "\n";
  }
  return text;
}

}  // namespace prof::recording
