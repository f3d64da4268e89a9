#include "collector/base/worker_pool.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "collector/base/error.h"
#include "collector/base/thread.h"

namespace prof::inline base {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_tasks_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::run(size_t workers, size_t tasks, const Work& work) {
  workers = std::min(workers, tasks);
  grow_to(workers);
  std::unique_lock lock(mutex_);
  work_ = &work;
  workers_ = workers;
  tasks_ = tasks;
  next_task_ = 0;
  if (workers > 1) has_tasks_.notify_all();
  take_tasks(0, lock);
  // A thread that has yet to wake is not waited for.
  is_done_.wait(lock, [this] { return running_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerPool::grow_to(size_t workers) {
  while (can_grow_ && threads_.size() + 1 < workers) {
    threads_.reserve(workers);
    try {
      threads_.push_back(start_thread([this, worker = threads_.size() + 1] { serve(worker); }));
    } catch (const Error&) {
      can_grow_ = false;
    }
  }
}

void WorkerPool::serve(size_t worker) {
  block_asynchronous_signals();
  pthread_setname_np(pthread_self(), thread_name_.c_str());
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    take_tasks(worker, lock);
    if (running_ == 0) is_done_.notify_one();
    has_tasks_.wait(lock, [&] { return stopping_ || (worker < workers_ && next_task_ < tasks_); });
  }
}

void WorkerPool::take_tasks(size_t worker, std::unique_lock<std::mutex>& lock) {
  while (worker < workers_ && next_task_ < tasks_) {
    const size_t task = next_task_++;
    const Work& work = *work_;
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      work(worker, task);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --running_;
    if (failure) {
      failure_ = std::move(failure);
      next_task_ = tasks_;
    }
  }
}

}  // namespace prof::inline base
