#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace prof::inline base {

// Shares tasks between the calling thread and others, which start when they are first needed.
class WorkerPool {
 public:
  // No two threads have the same `worker` at once. The caller is worker 0.
  using Work = std::function<void(size_t worker, size_t task)>;

  explicit WorkerPool(std::string thread_name) : thread_name_(std::move(thread_name)) {}
  ~WorkerPool();

  // Returns when tasks 0 to `tasks` - 1 are done, by at most `workers` threads, and by fewer if no more can
  // be started. If a task throws, those that have not begun are dropped, and the exception comes out here.
  void run(size_t workers, size_t tasks, const Work& work);

 private:
  void grow_to(size_t workers);
  void serve(size_t worker);
  void take_tasks(size_t worker, std::unique_lock<std::mutex>& lock);

  const std::string thread_name_;
  std::vector<std::thread> threads_;
  bool can_grow_ = true;

  std::mutex mutex_;  // guards all below, and is not held during a task
  std::condition_variable has_tasks_;
  std::condition_variable is_done_;
  const Work* work_ = nullptr;
  size_t workers_ = 0;
  size_t tasks_ = 0;
  size_t next_task_ = 0;
  size_t running_ = 0;
  std::exception_ptr failure_;
  bool stopping_ = false;
};

}  // namespace prof::inline base
