#include "collector/base/worker_pool.h"

#include <catch2/catch.hpp>
#include <latch>
#include <set>

#include "collector/base/allowance.h"
#include "collector/base/error.h"

namespace prof {

TEST_CASE("a pool runs tasks side by side, and with one worker keeps to the caller's thread") {
  WorkerPool pool("test");
  std::latch all_running(3);
  std::vector<size_t> workers(3);
  pool.run(3, 3, [&](size_t worker, size_t task) {
    workers[task] = worker;
    all_running.arrive_and_wait();
  });
  CHECK(std::set(workers.begin(), workers.end()) == std::set<size_t>{0, 1, 2});

  std::vector<std::thread::id> threads(1000);
  pool.run(1, threads.size(), [&](size_t, size_t task) { threads[task] = std::this_thread::get_id(); });
  CHECK(std::ranges::count(threads, std::this_thread::get_id()) == 1000);
}

TEST_CASE("an exception on another of a pool's threads comes out at the caller, and the pool goes on") {
  WorkerPool pool("test");
  std::latch both_running(2);
  const auto fail_elsewhere = [&](size_t worker, size_t) {
    both_running.arrive_and_wait();
    if (worker != 0) throw Error("no luck");
  };
  CHECK_THROWS_WITH(pool.run(2, 2, fail_elsewhere), "no luck");
  std::vector<int> runs(1000);
  pool.run(4, runs.size(), [&](size_t, size_t task) { ++runs[task]; });
  CHECK(std::ranges::count(runs, 1) == 1000);
}

TEST_CASE("a thread that is kept to one CPU has one to use") {
  size_t cpus = 0;
  std::thread([&] {
    CpuMask mask{};
    CPU_SET_S(sched_getcpu(), sizeof mask, mask.data());
    if (sched_setaffinity(0, sizeof mask, mask.data()) == 0) cpus = usable_cpus();
  }).join();
  CHECK(cpus == 1);
}

}  // namespace prof
