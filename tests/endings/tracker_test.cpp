// The orders in which a status and its process may be read.
#include <catch2/catch.hpp>
#include <csignal>

#include "collector/capture/ending_tracker.h"

namespace prof::capture {
namespace {

using Statuses = std::map<ProcessId, int>;

constexpr ProcessId kNamespace = 50;

// Process 0 is the parent of all.
struct Tracked {
  void end(ProcessId id, pid_t pid, bool is_shell = false, std::optional<int> status = {},
           pid_t inner_pid = 0) {
    tracker.remember({.pid = inner_pid != 0 ? inner_pid : pid,
                      .outer_pid = pid,
                      .id = id,
                      .start_ns = now_ns,
                      .end_ns = now_ns,
                      .ending = status == 0 ? Ending::exited : Ending::killed,
                      .wait_status = status,
                      .origin = {0, is_shell, now_ns, inner_pid != 0 ? kNamespace : kNone}});
  }
  void reap(pid_t pid, int status) { tracker.note({{pid, status}, now_ns, 0}); }
  Statuses drain_thrice() {
    Statuses statuses;
    for (int i = 0; i < 3; ++i) {
      tracker.begin_drain(++now_ns);
      for (const auto& [id, row] : tracker.revise(false)) statuses[id] = row.wait_status.value_or(-1);
    }
    return statuses;
  }

  int64_t now_ns = 1;
  ExecTracker execs;
  EndingTracker tracker{execs, [] { return 99; }};
};

}  // namespace

TEST_CASE_METHOD(Tracked, "a status may be read before or after its process's end") {
  reap(10, SIGSEGV);
  CHECK(tracker.revise(false).empty());
  end(1, 10);
  end(2, 11);
  CHECK(drain_thrice() == Statuses{{1, SIGSEGV}});
  reap(11, SIGBUS);
  CHECK(drain_thrice() == Statuses{{2, SIGBUS}});
}

TEST_CASE_METHOD(Tracked, "a status does not go to a later process with the same pid") {
  reap(10, SIGSEGV);
  ++now_ns;
  end(1, 10);
  CHECK(drain_thrice().empty());
}

TEST_CASE_METHOD(Tracked, "in another pid namespace only a report from there counts") {
  end(1, 500, false, {}, 2);
  tracker.note({{2, SIGBUS}, now_ns, 7, kNamespace + 1});
  reap(2, SIGILL);
  CHECK(drain_thrice().empty());
  tracker.note({{2, SIGSEGV}, now_ns, 7, kNamespace});
  CHECK(drain_thrice() == Statuses{{1, SIGSEGV}});
}

TEST_CASE_METHOD(Tracked, "a shell's status is given only where there is no doubt whose it is") {
  end(1, 10, true, 0);
  end(2, 11, true);
  reap(0, 0);
  reap(0, SIGSEGV);
  CHECK(drain_thrice() == Statuses{{2, SIGSEGV}});
  end(3, 12, true);
  end(4, 13, true);
  reap(0, SIGSEGV);
  reap(0, SIGPIPE);
  CHECK(drain_thrice().empty());
}

TEST_CASE_METHOD(Tracked, "a shell waits for a late pclose, and may have died after its exit") {
  tracker.note_start(0);
  end(1, 10, true, SIGSEGV);
  now_ns += 60 * kSecondNs;
  CHECK(drain_thrice().empty());
  end(2, 11, true);
  reap(0, SIGSEGV);
  reap(0, 0);
  end(0, 9);
  CHECK(drain_thrice() == Statuses{{2, 0}});
  end(3, 12, true, 0);
  reap(0, SIGABRT);
  CHECK(drain_thrice() == Statuses{{3, SIGABRT}});
}

}  // namespace prof::capture
