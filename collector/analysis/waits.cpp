#include "collector/analysis/waits.h"

#include <algorithm>
#include <array>
#include <optional>

#include "collector/analysis/scripts.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

constexpr size_t kNearWaitFrames = 8;   // further out, a common word is part of the program's own names
constexpr size_t kMostWaitFrames = 20;  // that a runtime puts between its caller and the system call

struct WaitName {
  std::string_view text;
  WaitKind kind;
};

// clang-format off
// By their whole names.
constexpr auto kWaitingCalls = std::to_array<WaitName>({
    {"flock", WaitKind::lock}, {"fcntl", WaitKind::lock},
    {"futex", WaitKind::possible_lock}, {"futex_wait", WaitKind::possible_lock},
    {"futex_waitv", WaitKind::possible_lock}, {"semop", WaitKind::possible_lock},
    {"semtimedop", WaitKind::possible_lock},
    {"pause", WaitKind::event}, {"rt_sigsuspend", WaitKind::event}, {"rt_sigtimedwait", WaitKind::event},
    {"msgrcv", WaitKind::event}, {"mq_timedreceive", WaitKind::event},
    {"wait4", WaitKind::join}, {"waitid", WaitKind::join}, {"vfork", WaitKind::join},
    {"nanosleep", WaitKind::sleep}, {"clock_nanosleep", WaitKind::sleep},
    {"poll", WaitKind::poll}, {"ppoll", WaitKind::poll}, {"select", WaitKind::poll}, {"pselect6", WaitKind::poll},
    {"epoll_wait", WaitKind::poll}, {"epoll_pwait", WaitKind::poll}, {"epoll_pwait2", WaitKind::poll},
    {"accept", WaitKind::poll}, {"accept4", WaitKind::poll}});

// Locks, condition variables and joins all sleep in futex. The nearest caller with one of these in its name decides.
constexpr auto kFutexUsers = std::to_array<WaitName>({
    {"cond_wait", WaitKind::event}, {"cond_timedwait", WaitKind::event}, {"cond_clockwait", WaitKind::event},
    {"condition_variable", WaitKind::event}, {"CondVar", WaitKind::event}, {"Condvar", WaitKind::event},
    {"barrier_wait", WaitKind::event}, {"__atomic_futex", WaitKind::event}, {"std::latch", WaitKind::event},
    {"Parker::park", WaitKind::event}, {"Parker>::park", WaitKind::event}, {"runtime.notesleep", WaitKind::event},
    {"runtime.notetsleep", WaitKind::event}, {"PosixSemaphore::", WaitKind::event},
    {"pthread_join", WaitKind::join}, {"pthread_clockjoin", WaitKind::join}, {"pthread_timedjoin", WaitKind::join},
    {"thread::join", WaitKind::join},
    {"lll_lock", WaitKind::lock}, {"mutex_lock", WaitKind::lock}, {"mutex_cond_lock", WaitKind::lock},
    {"mutex_timedlock", WaitKind::lock}, {"mutex_clocklock", WaitKind::lock}, {"rwlock", WaitKind::lock},
    {"Mutex::Lock", WaitKind::lock}, {"Mutex::lock", WaitKind::lock}, {"lock_contended", WaitKind::lock},
    {"runtime.lock", WaitKind::lock}, {"__cxa_guard_acquire", WaitKind::lock}, {"pthread_once", WaitKind::lock}});

// These build one kind of wait on another, so they overrule the call and the nearer frames.
constexpr auto kWaitBuilders = std::to_array<WaitName>({
    // Ruby, the JVM, PostgreSQL, SQLite and Abseil.
    {"rb_mutex_lock", WaitKind::lock}, {"do_mutex_lock", WaitKind::lock}, {"rb_mutex_synchronize", WaitKind::lock},
    {"ObjectMonitor::enter", WaitKind::lock}, {"ReentrantLock.lock", WaitKind::lock},
    {"ReentrantLock$Sync.lock", WaitKind::lock}, {"ReadLock.lock", WaitKind::lock}, {"WriteLock.lock", WaitKind::lock},
    {"ProcSleep", WaitKind::lock}, {"LWLockAcquire", WaitKind::lock}, {"perform_spin_delay", WaitKind::lock},
    {"sqliteDefaultBusyCallback", WaitKind::lock}, {"SpinLock::SlowLock", WaitKind::lock},
    {"JVM_Sleep", WaitKind::sleep},
    // Clients that poll for an answer.
    {"PQgetResult", WaitKind::io}, {"curl_easy_perform", WaitKind::io}, {"getaddrinfo", WaitKind::io},
    {"SocketIO.readinto", WaitKind::io}, {"SSLSocket.read", WaitKind::io}, {"create_connection", WaitKind::io},
    {"BufferedIO#rbuf_fill", WaitKind::io}, {"rb_io_wait", WaitKind::io}, {"rb_io_maybe_wait", WaitKind::io},
    {"rb_thread_wait_for_single_fd", WaitKind::io}, {"Java_sun_nio_ch_Net_poll", WaitKind::io}});

// Python's threading.py builds these on locks. By a method's whole name.
constexpr auto kThreadingMethods = std::to_array<WaitName>({
    {"wait", WaitKind::event}, {"acquire", WaitKind::possible_lock}, {"join", WaitKind::join},
    {"_wait_for_tstate_lock", WaitKind::join}, {"_shutdown", WaitKind::join}});
// clang-format on

std::optional<WaitKind> kind_named(std::span<const WaitName> names, std::string_view name) {
  const auto found = std::find_if(names.begin(), names.end(), [&](auto each) { return each.text == name; });
  return found == names.end() ? std::nullopt : std::optional(found->kind);
}

std::optional<WaitKind> kind_mentioned(std::span<const WaitName> names, std::string_view name) {
  const auto found = std::find_if(names.begin(), names.end(),
                                  [&](auto each) { return name.find(each.text) != std::string_view::npos; });
  return found == names.end() ? std::nullopt : std::optional(found->kind);
}

// "futex" of "[waiting: futex]": a profile keeps it nowhere else.
std::string_view waiting_call(const Function& leaf) {
  const std::string_view name = leaf.name;
  const size_t space = name.find(' ');
  if (leaf.marker != Marker::waiting || space == std::string_view::npos) return {};
  return name.substr(space + 1, name.size() - space - 2);
}

// The C library and its like, or an interpreter.
bool is_of_runtime(const Profile& profile, const Function& function) {
  if (function.module == kNone) return false;
  return is_c_runtime(profile.modules[function.module]) ||
         is_interpreter_alone(profile.modules[function.module]);
}

bool implements_locks(const Profile& profile, const SourceFrame& frame) {
  const Function& function = profile.functions[frame.function];
  // A program may have a static copy of the library.
  return is_of_runtime(profile, function) || has_standard_name(function.name) ||
         function.name.starts_with("__gthread_") ||
         (frame.line == 0 && kind_mentioned(kFutexUsers, function.name));
}

struct WaitVerdict {
  WaitKind kind;
  size_t depth = 0;  // of the frame that told it
};

class WaitStack {
 public:
  WaitStack(const Profile& profile, StackId stack) : profile_(profile) {
    visit_frames(profile, stack, {}, [&](const Frame& frame) {
      functions_.push_back(&profile.functions[frame.source.function]);
      return functions_.size() < kMostWaitFrames;
    });
    script_ = std::ranges::find_if(functions_, [](const Function* each) { return is_script(*each); }) -
              functions_.begin();
  }

  WaitVerdict verdict() const {
    const std::string_view call = functions_.empty() ? "" : waiting_call(*functions_[0]);
    if (call.starts_with(kInterpreterLock)) return {WaitKind::interpreter_lock};
    WaitVerdict nearest = {kind_named(kWaitingCalls, call).value_or(WaitKind::io)};
    if (nearest.kind == WaitKind::possible_lock) {
      nearest = first_mentioned(kFutexUsers, std::min(kNearWaitFrames + 1, script_)).value_or(nearest);
      if (script_ > 0 && script_ < functions_.size()) nearest.kind = kind_in_script(nearest);
    }
    if (nearest.kind == WaitKind::lock || nearest.kind == WaitKind::io) return nearest;
    return first_mentioned(kWaitBuilders, script_ + 1).value_or(nearest);
  }

 private:
  std::optional<WaitVerdict> first_mentioned(std::span<const WaitName> names, size_t end) const {
    for (size_t depth = 1; depth < std::min(end, functions_.size()); ++depth) {
      if (const auto kind = kind_mentioned(names, functions_[depth]->name)) return WaitVerdict{*kind, depth};
    }
    return std::nullopt;
  }

  // Python builds its events, queues and joins on locks, and Ruby its locks on condition variables.
  WaitKind kind_in_script(WaitVerdict nearest) const {
    const auto natives = std::span(functions_).first(script_).subspan(1);
    if (nearest.kind == WaitKind::event) {
      // In a stripped Ruby, Mutex#lock has no name. The other endless waits pass through a function that has.
      const auto named =
          std::find_if(natives.rbegin(), natives.rend(), [](auto* each) { return each->named; });
      return named != natives.rend() && (*named)->name == "rb_native_cond_wait" ? WaitKind::possible_lock
                                                                                : WaitKind::event;
    }
    if (nearest.kind != WaitKind::possible_lock) return nearest.kind;
    const auto is_of_queue = [&](const Function* each) {
      return module_name(profile_, each->module).starts_with("_queue.") || each->name.starts_with("_queue_");
    };
    if (std::any_of(natives.begin(), natives.end(), is_of_queue)) return WaitKind::event;
    const bool is_interpreters = std::all_of(natives.begin(), natives.end(),
                                             [&](auto* each) { return is_of_runtime(profile_, *each); });
    WaitKind kind = is_interpreters ? WaitKind::lock : WaitKind::possible_lock;
    for (const Function* function : std::span(functions_).subspan(script_)) {
      if (!is_script(*function)) continue;
      if (base_name(function->file) != "threading.py") break;
      const std::string_view method = std::string_view(function->name).substr(function->name.rfind('.') + 1);
      kind = kind_named(kThreadingMethods, method).value_or(kind);
    }
    return kind;
  }

  const Profile& profile_;
  std::vector<const Function*> functions_;  // leaf first
  size_t script_;                           // the depth of the nearest script's frame, or else their number
};

}  // namespace

std::string_view awaited_text(WaitKind kind) {
  constexpr auto kTexts =
      std::to_array<std::string_view>({"a lock", "the interpreter's lock", "a semaphore or an unknown futex",
                                       "I/O", "a condition or a signal", "a thread or a child to end",
                                       "a sleep to end", "a connection or an event"});
  return kTexts.at(static_cast<size_t>(kind));
}

WaitKind wait_kind(const Profile& profile, StackId stack) { return WaitStack(profile, stack).verdict().kind; }

LockFrames::LockFrames(const Profile& profile, const OwnCode& own, StackId stack)
    : all(frames_of(profile, stack)) {
  const auto first_from = [&](size_t start, auto passes) -> std::optional<size_t> {
    for (size_t depth = start; depth < all.size(); ++depth) {
      if (passes(*all[depth])) return depth;
    }
    return std::nullopt;
  };
  const auto is_of_script = [&](const SourceFrame& frame) {
    return is_script(profile.functions[frame.function]);
  };
  const WaitVerdict verdict = WaitStack(profile, stack).verdict();
  const size_t outside = std::min(verdict.depth + 1, all.size() - 1);
  caller =
      first_from(outside, [&](auto& frame) { return !implements_locks(profile, frame); }).value_or(outside);
  if (verdict.kind == WaitKind::interpreter_lock) caller = first_from(outside, is_of_script).value_or(caller);
  // What a script calls is a part of its interpreter.
  if (caller > 0 && !is_of_script(*all[caller]) && profile.functions[all[caller - 1]->function].named)
    entry = caller - 1;
  const auto is_own = [&](const SourceFrame& frame) {
    return own.holds(frame.function) && profile.functions[frame.function].named;
  };
  line = first_from(caller, [&](auto& frame) {
           return is_own(frame) && frame.line != 0;
         }).value_or(first_from(caller, is_own).value_or(caller));
}

}  // namespace prof::analysis
