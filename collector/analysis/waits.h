// What a blocked thread waited for, as far as its stack tells.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "collector/analysis/own_code.h"

namespace prof::analysis {

enum class WaitKind : uint8_t {
  lock,
  interpreter_lock,
  possible_lock,  // a semaphore, or a futex whose callers do not say what it is for
  io,             // and any other call that is not known to be idle
  // These are idle: the thread has nothing to do until something happens.
  event,
  join,
  sleep,
  poll,
};

constexpr bool may_be_lock(WaitKind kind) { return kind <= WaitKind::possible_lock; }
constexpr bool is_idle(WaitKind kind) { return kind >= WaitKind::event; }

// It follows "waiting for", as in "a lock".
std::string_view awaited_text(WaitKind kind);

// Of the stack of a sample in the state `waiting`.
WaitKind wait_kind(const Profile& profile, StackId stack);

// The frames of a wait for a lock that matter to a reader.
struct LockFrames {
  LockFrames(const Profile& profile, const OwnCode& own, StackId stack);

  std::vector<const SourceFrame*> all;  // leaf first
  // These are indexes of it.
  size_t caller = 0;  // the first frame that is not part of the lock's implementation
  size_t entry = 0;   // what that called, such as pthread_mutex_lock; the leaf where that would say nothing
  size_t line = 0;    // the user's nearest frame, or else `caller`
};

}  // namespace prof::analysis
