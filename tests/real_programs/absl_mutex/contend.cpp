// Threads contend on absl::Mutex and its condition variable, which keep their waiters in per-thread state
// that a signal handler must not enter.
#include <absl/synchronization/mutex.h>

#include <cstdio>
#include <thread>
#include <vector>

constexpr int kThreads = 6;
constexpr int kRounds = 3000;

absl::Mutex mutex;
absl::CondVar turn_changed;
long turn = 0;
long total = 0;

__attribute__((noinline)) void contend(int id) {
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < 200; ++i) {
      const absl::MutexLock lock(&mutex);
      ++total;
    }
    const absl::MutexLock lock(&mutex);
    while (turn % kThreads != id) turn_changed.Wait(&mutex);
    ++turn;
    turn_changed.SignalAll();
  }
}

int main() {
  std::vector<std::thread> threads(kThreads);
  for (int id = 0; id < kThreads; ++id) threads[id] = std::thread(contend, id);
  for (auto& thread : threads) thread.join();
  std::printf("%ld %ld\n", turn, total);
}
