#include "collector/analysis/waits.h"

#include <catch2/catch.hpp>

#include "collector/analysis/thread_activity.h"
#include "tests/profile/profile_builder.h"

namespace prof::analysis {
namespace {

WaitKind kind_of_wait(const std::string& stack) {
  const Profile profile = profile_from_folded(stack + " 1");
  return wait_kind(profile, profile.samples.at(0).stack);
}

// Each text is the stacks of one thread.
std::vector<Activity> activities_of(const std::vector<std::string>& threads) {
  ProfileBuilder builder;
  for (size_t index = 0; index < threads.size(); ++index)
    builder.thread(index == 0 ? "main" : std::to_string(index)).folded(threads[index]);
  return thread_activities(builder.build());
}

}  // namespace

TEST_CASE("a wait is told by its call, and a futex by its nearest callers") {
  const auto [stack, kind] = GENERATE(table<std::string, WaitKind>({
      {"f;pthread_mutex_lock;[waiting: futex]", WaitKind::lock},
      {"f;pthread_cond_wait;__pthread_mutex_cond_lock;[waiting: futex]", WaitKind::lock},
      {"f;flock;[waiting: flock]", WaitKind::lock},
      {"test_rwlock;pthread_cond_wait;[waiting: futex]", WaitKind::event},
      {"test_rwlock;usleep;[waiting: clock_nanosleep]", WaitKind::sleep},
      {"f;__pthread_clockjoin_ex;[waiting: futex]", WaitKind::join},
      {"f;[waiting: wait4]", WaitKind::join},
      {"f;[waiting: epoll_pwait]", WaitKind::poll},
      {"f;[waiting: accept4]", WaitKind::poll},
      {"f;sem_wait;[waiting: futex]", WaitKind::possible_lock},
      {"f;libc.so.6+0x10@libc.so.6;[waiting: futex]", WaitKind::possible_lock},
      {"f;[waiting: read]", WaitKind::io},
      {"f;[waiting: fdatasync]", WaitKind::io},
      {"f;[waiting: outside a system call]", WaitKind::io},
      {"f;[waiting: system call 999]", WaitKind::io},
      {"[waiting: futex]", WaitKind::possible_lock},
  }));
  INFO(stack);
  CHECK(kind_of_wait(stack) == kind);
}

TEST_CASE("a runtime that builds one wait on another is believed") {
  const std::string sem = "sem_wait@libc.so.6;[waiting: futex]";
  const std::string cond = "rb_native_cond_wait@libruby.so;pthread_cond_wait@libc.so.6;[waiting: futex]";
  const std::string threading = "@/usr/lib/python3.11/threading.py;";
  const auto [stack, kind] = GENERATE_COPY(table<std::string, WaitKind>({
      {"ObjectMonitor::enter;park;pthread_cond_wait;[waiting: futex]", WaitKind::lock},
      {"ObjectMonitor::wait;park;pthread_cond_wait;[waiting: futex]", WaitKind::event},
      {"ProcSleep;WaitLatch;[waiting: epoll_wait]", WaitKind::lock},
      {"WalWriterMain;WaitLatch;[waiting: epoll_wait]", WaitKind::poll},
      {"PQgetResult;poll;[waiting: poll]", WaitKind::io},
      {"f:2@/a.py;" + sem, WaitKind::lock},
      {"f:2@/a.py;Event.wait:9" + threading + sem, WaitKind::event},
      {"f:2@/a.py;Semaphore.acquire:5" + threading + "Condition.wait:9" + threading + sem,
       WaitKind::possible_lock},
      {"f:2@/a.py;get@_queue.so;" + sem, WaitKind::event},
      {"f:2@/a.py;gemm@libblas.so;" + sem, WaitKind::possible_lock},
      {"f:2@/a.py;SocketIO.readinto:7@/usr/lib/python3.11/socket.py;[waiting: poll]", WaitKind::io},
      {"f:2@/a.rb;rb_mutex_synchronize;" + cond, WaitKind::lock},
      {"f:2@/a.rb;rb_mutex_synchronize;block:3@/a.rb;rb_thread_sleep_forever;" + cond, WaitKind::event},
      {"f:2@/a.rb;libruby.so+0x10@libruby.so;" + cond, WaitKind::possible_lock},
  }));
  INFO(stack);
  CHECK(kind_of_wait(stack) == kind);
}

TEST_CASE("a thread that waits for a lock or for I/O is not idle") {
  CHECK(
      activities_of({"f 10\nf;[waiting: poll] 990", "f;pthread_mutex_lock;[waiting: futex] 1000",
                     "g;[waiting: read] 1000", "g;sem_wait;[waiting: futex] 1000",
                     "g 2\ng;pthread_cond_wait;[waiting: futex] 1000\ng;[runnable] 50", "g;[runnable] 50"}) ==
      std::vector{Activity::running, Activity::stuck, Activity::stuck, Activity::stuck, Activity::idle,
                  Activity::running});
}

TEST_CASE("a thread without samples is not known to be idle") {
  Profile profile = profile_from_folded("main 1");
  profile.threads.push_back(profile.threads.front());
  CHECK(thread_activities(profile).back() != Activity::idle);
}

TEST_CASE("a thread that sleeps where others wait for a lock is not idle") {
  const std::string holder = "query:3;send;[waiting: clock_nanosleep] 1000";
  const std::string timer = "tick:9;[waiting: clock_nanosleep] 1000";
  CHECK(activities_of({"query:2;pthread_mutex_lock;[waiting: futex] 1000", holder, timer}) ==
        std::vector{Activity::stuck, Activity::stuck, Activity::idle});
  CHECK(activities_of({"query:2;pthread_mutex_lock;[waiting: futex] 2", holder}).back() == Activity::idle);
}

}  // namespace prof::analysis
