#include "collector/session/dump.h"

#include <fmt/core.h>

#include "collector/base/text.h"
#include "collector/recording/waiting/dump_text.h"
#include "collector/session/blocked_stacks.h"

namespace prof {
namespace {

class ThreadDumper {
 public:
  ThreadDumper(StackBuilder& stacks, Namer& namer)
      : stacks_(stacks), namer_(namer), blocked_stacks_(stacks) {}

  // Nothing for a thread that has ended.
  std::optional<DumpedThread> dump(RecordedThread& thread) {
    const ThreadState& state = state_of(thread);
    DumpedThread dumped{
        .pid = thread.claim.pid, .tid = thread.claim.tid, .name = state.name, .state = "running"};
    const std::optional<ThreadAddress> address = locate_thread(thread.claim);
    if (!address && thread.process.outer_pid != 0) return std::nullopt;
    if (!address) {
      dumped.state = "in another pid namespace";
    } else if (runs_recorded_image(thread)) {
      dumped.pid = address->pid;
      dumped.tid = address->tid;
      ThreadReader reader(*address, thread.slot, false);
      const BlockedStack found =
          blocked_stacks_.read(thread, reader, reader.counts().value_or(SchedulerCounts{}));
      if (found.status == ThreadReader::Status::gone) return std::nullopt;
      if (found.status == ThreadReader::Status::refused)
        dumped.state = "unreadable (" + explain_refused_reading() + ")";
      if (found.status == ThreadReader::Status::blocked) {
        dumped.state =
            (found.system_call < 0 ? "waiting " : "waiting in ") + system_call_name(found.system_call);
        dumped.frames = frames_of(found.stack);
        dumped.labels = merge_labels(reader.read_process_marks().labels, found.labels);
        return dumped;
      }
    }
    dumped.state += state.latest_stack == kNone ? ", not yet sampled" : ", as last sampled";
    dumped.frames = frames_of(state.latest_stack);
    dumped.labels = parse_labels(std::as_bytes(std::span(state.label_bytes)));
    return dumped;
  }

 private:
  std::vector<std::string> frames_of(StackId stack) {
    std::vector<std::string> lines;
    for (; stack != kNone; stack = stacks_.node(stack).parent) {
      const NamedFrames frames = namer_.names_of(stacks_.node(stack).location);
      for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        const std::string place =
            frame->line == 0 ? "" : fmt::format("  {}:{}", base_name(frame->file), frame->line);
        lines.push_back(frame->function.name + place);
      }
    }
    return lines;
  }

  StackBuilder& stacks_;
  Namer& namer_;
  BlockedStacks blocked_stacks_;
};

}  // namespace

std::string dump_threads(Recorder& recorder, StackBuilder& stacks, Namer& namer, Transcriber& transcriber) {
  // Unwinding may add to the recorder's own list.
  std::vector<RecordedThread*> threads;
  recorder.for_each_thread([&](RecordedThread& thread) { threads.push_back(&thread); });
  ThreadDumper dumper(stacks, namer);
  std::vector<DumpedThread> dumped;
  for (RecordedThread* thread : threads) {
    state_of(*thread).may_be_renamed = true;
    transcriber.refresh_name(*thread);
    if (auto one = dumper.dump(*thread)) dumped.push_back(std::move(*one));
  }
  return format_dump(dumped);
}

}  // namespace prof
