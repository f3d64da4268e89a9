#include "collector/recording/waiting/blocked_stacks.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include "collector/analysis/scripts.h"
#include "collector/base/clock.h"
#include "collector/recording/waiting/system_call_names.h"

namespace prof::recording {

BlockedStack BlockedStacks::build(const capture::CapturedProcess& process, const ThreadReader& reader,
                                  BlockedThread& blocked) {
  StackSource source{process, blocked.snapshot, monotonic_now_ns()};
  std::string wait = system_call_name(blocked.system_call);
  const interpreters::Interpreters& interpreters = stacks_.interpreters_of(process.id);
  const bool has_any = std::ranges::any_of(interpreters, [](const auto& each) { return each != nullptr; });
  if (const auto identity = has_any ? reader.read_identity() : std::nullopt) {
    if (!walk_) walk_ = std::make_unique<interpreters::RemoteWalk>();
    ++blocked.further_words;
    source.interpreted = &walk_->read_frames(reader.address().tid, *identity, interpreters, stacks_.codes());
    const std::string_view lock =
        blocked.system_call == SYS_futex ? walk_->awaited_lock(interpreters, blocked.first_argument) : "";
    if (!lock.empty()) wait = fmt::format("{} ({})", analysis::kInterpreterLock, lock);
  }
  return {recorder_.stack_of(source, memo_), wait};
}

}  // namespace prof::recording
