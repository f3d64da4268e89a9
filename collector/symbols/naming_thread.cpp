#include "collector/symbols/naming_thread.h"

#include <pthread.h>

#include <cerrno>
#include <csignal>

#include "collector/base/shortage.h"
#include "collector/base/thread.h"

namespace prof {
namespace {

// Requests gather for this long: a wake-up, with its cold caches, costs as much as naming a hundred
// addresses. Much longer, and the file's flushes would hold many locations that have no name yet.
constexpr std::chrono::milliseconds kBatchInterval{300};
// How long generated code can go by the name of the code that it replaced.
constexpr std::chrono::milliseconds kJitPollInterval{50};

// Signals are for the main thread, but for those that a fault raises.
void block_asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGBUS, SIGSEGV, SIGFPE, SIGILL}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace

NamingThread::NamingThread(ProfileWriter& writer, SymbolOptions options)
    : work_(writer, std::move(options)), thread_(start_thread([this] { run(); })) {}

NamingThread::~NamingThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void NamingThread::post(Task task, Urgency urgency) {
  bool wake = urgency == Urgency::now;
  {
    const std::lock_guard lock(mutex_);
    urgent_ = urgent_ || wake;
    wake = wake || std::exchange(idle_, false);
    tasks_.push_back(std::move(task));
  }
  if (wake) wake_.notify_one();
}

std::vector<NamingWork::Retired> NamingThread::take_retired() {
  if (!has_retired_.load(std::memory_order_relaxed)) return {};
  const std::lock_guard lock(mutex_);
  has_retired_ = false;
  return std::exchange(retired_, {});
}

std::vector<NamingThread::Task> NamingThread::wait_for_batch() {
  std::unique_lock lock(mutex_);
  attempt([this](NamingWork& work) {
    for (const auto& location : work.take_retired()) retired_.push_back(location);
  });
  has_retired_ = !retired_.empty();
  const auto gather = [&] {
    wake_.wait_for(lock, work_.watching() ? kJitPollInterval : kBatchInterval,
                   [&] { return stopping_ || urgent_; });
  };
  gather();
  if (tasks_.empty() && !work_.watching()) {
    idle_ = true;
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    idle_ = false;
    gather();
  }
  urgent_ = false;
  return std::exchange(tasks_, {});
}

void NamingThread::run() {
  block_asynchronous_signals();
  pthread_setname_np(pthread_self(), "prof-names");
  while (!stopping_) {
    const std::vector<Task> batch = wait_for_batch();
    attempt([](NamingWork& work) { work.begin_batch(); });
    for (const Task& task : batch) {
      if (stopping_) return;
      attempt(task);
    }
  }
}

// An exception that left the thread would end the collector.
void NamingThread::attempt(const Task& task) noexcept try {
  try {
    task(work_);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    work_.warn(std::string("some names are missing: ") + error.what());
  }
} catch (const std::bad_alloc&) {
  note_if_shortage(ENOMEM);
}

}  // namespace prof
