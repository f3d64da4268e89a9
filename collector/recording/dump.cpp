#include "collector/recording/dump.h"

#include <fmt/core.h>

#include "collector/base/text.h"
#include "collector/capture/clocks/thread_status.h"
#include "collector/capture/waiting/dump_text.h"
#include "collector/recording/blocked_stacks.h"

namespace prof {
namespace {

class ThreadDumper {
 public:
  ThreadDumper(StackBuilder& stacks, Symbolizer& symbolizer)
      : stacks_(stacks), symbolizer_(symbolizer), blocked_stacks_(stacks) {}

  // Nothing for a thread that has ended.
  std::optional<DumpedThread> dump(RecordedThread& thread) {
    const ThreadState& state = state_of(thread);
    DumpedThread dumped{
        .pid = thread.claim.pid, .tid = thread.claim.tid, .name = state.name, .state = "running"};
    const std::optional<ThreadAddress> address = locate_thread(thread.claim);
    if (!address && thread.process.outer_pid != 0) return std::nullopt;
    if (thread.process.in_exec || thread.slot.in_exec.load(std::memory_order_relaxed) != 0) {
      return std::nullopt;  // it is listed as the program that it has become
    }
    if (!address) {
      dumped.state = "in another pid namespace";
    } else if (!runs_recorded_image(thread)) {
      dumped.state = "ending";
    } else {
      const ThreadReader::Status status = read(thread.process, *address, thread.slot, dumped);
      if (status == ThreadReader::Status::gone) return std::nullopt;
      if (status == ThreadReader::Status::blocked) return dumped;
    }
    // An old sample would pass for the present.
    if (const shared::Gap cause = cause_of_silence(thread); cause != shared::Gap::none) {
      dumped.state += fmt::format(", not sampled: {}", describe(cause));
      return dumped;
    }
    dumped.state += state.latest_stack == kNone ? ", not yet sampled" : ", as last sampled";
    dumped.frames = frames_of(state.latest_stack);
    dumped.labels = parse_labels(std::as_bytes(std::span(state.label_bytes)));
    return dumped;
  }

  std::optional<DumpedThread> dump(RecordedProcess& process, pid_t tid, const Stranger& stranger) {
    DumpedThread dumped{
        .pid = process.outer_pid, .tid = tid, .name = stranger.place.thread, .state = "running"};
    const ThreadReader::Status status =
        stranger.cause == shared::Gap::io_uring_worker
            ? ThreadReader::Status::running
            : read(process, {process.outer_pid, tid}, shared::ThreadSlot{}, dumped);
    if (status == ThreadReader::Status::gone) return std::nullopt;
    if (stranger.cause == shared::Gap::io_uring_worker) dumped.state = "in the kernel";
    if (status != ThreadReader::Status::blocked)
      dumped.state += fmt::format(", not sampled: {}", describe(stranger.cause));
    return dumped;
  }

 private:
  // Fills in the state of a thread that does not run, and the stack of one that is blocked.
  ThreadReader::Status read(RecordedProcess& process, const ThreadAddress& address,
                            const shared::ThreadSlot& slot, DumpedThread& dumped) {
    const std::optional<ThreadStat> stat = read_thread_stat(address);
    if (!stat || stat->has_ended()) return ThreadReader::Status::gone;
    dumped.pid = address.pid;
    dumped.tid = address.tid;
    ThreadReader reader(address, slot, false);
    const BlockedStack found =
        blocked_stacks_.read(process, reader, reader.counts().value_or(SchedulerCounts{}));
    if (found.status == ThreadReader::Status::refused)
      dumped.state = "unreadable (" + explain_refused_reading() + ")";
    if (found.status == ThreadReader::Status::blocked) {
      dumped.state = fmt::format("{} {}{}", stat->is_stopped() ? "stopped" : "waiting",
                                 found.system_call < 0 ? "" : "in ", system_call_name(found.system_call));
      dumped.frames = frames_of(found.stack);
      dumped.labels = merge_labels(reader.read_process_marks().labels, found.labels);
    }
    return found.status;
  }

  std::vector<std::string> frames_of(StackId stack) {
    std::vector<std::string> lines;
    for (; stack != kNone; stack = stacks_.node(stack).parent) {
      const SymbolizedFrames frames = symbolizer_.names_of(stacks_.node(stack).location);
      for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        const std::string place =
            frame->line == 0 ? "" : fmt::format("  {}:{}", base_name(frame->file), frame->line);
        lines.push_back(frame->function.name + place);
      }
    }
    return lines;
  }

  StackBuilder& stacks_;
  Symbolizer& symbolizer_;
  BlockedStacks blocked_stacks_;
};

}  // namespace

std::string dump_threads(Recorder& recorder, StackBuilder& stacks, Symbolizer& symbolizer,
                         ProfileRecorder& profile_recorder) {
  recorder.take_census();
  // Unwinding may add to the recorder's own list.
  std::vector<RecordedThread*> threads;
  recorder.for_each_thread([&](RecordedThread& thread) { threads.push_back(&thread); });
  ThreadDumper dumper(stacks, symbolizer);
  std::vector<DumpedThread> dumped;
  for (RecordedThread* thread : threads) {
    state_of(*thread).may_be_renamed = true;
    profile_recorder.refresh_name(*thread);
    if (auto one = dumper.dump(*thread)) dumped.push_back(std::move(*one));
  }
  for (RecordedProcess* process : std::vector(recorder.processes().begin(), recorder.processes().end())) {
    if (process->in_exec) continue;
    for (const auto& [tid, stranger] : std::map(process->census.threads)) {
      if (auto one = dumper.dump(*process, tid, stranger)) dumped.push_back(std::move(*one));
    }
  }
  std::string text = format_dump(dumped);
  for (const UnrecordedProcess& process : recorder.unrecorded_processes()) {
    text += "\n" +
            log_line(fmt::format("Process {} ({}) is not recorded: {}", process.pid, process.name,
                                 process.reason)) +
            "\n";
  }
  return text;
}

}  // namespace prof
