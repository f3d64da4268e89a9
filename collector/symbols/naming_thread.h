#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "collector/symbols/naming_work.h"

namespace prof {

// Runs tasks on a NamingWork, in order and in batches. The lock is never held while one runs.
class NamingThread {
 public:
  using Task = std::function<void(NamingWork&)>;
  enum class Urgency { batched, now };

  NamingThread(ProfileWriter& writer, SymbolOptions options);
  NamingThread(const NamingThread&) = delete;
  NamingThread& operator=(const NamingThread&) = delete;
  // Drops the tasks that have not begun.
  ~NamingThread();

  void post(Task task, Urgency urgency = Urgency::batched);

  // Costs one atomic load when there are none.
  std::vector<NamingWork::Retired> take_retired();

 private:
  void run();
  void attempt(const Task& task) noexcept;
  std::vector<Task> wait_for_batch();

  NamingWork work_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Task> tasks_;
  bool urgent_ = false;
  bool idle_ = false;  // waiting without a time limit
  std::vector<NamingWork::Retired> retired_;
  std::atomic<bool> has_retired_ = false;  // a hint: the mutex orders retired_ itself
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace prof
