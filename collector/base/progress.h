#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace prof {

// While it lives, and once a second has passed, keeps a line on stderr up to date, if that is a terminal.
// It has a thread there, so do not fork while one lives.
class Progress {
 public:
  explicit Progress(std::string activity);  // "reading app.prof"
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Optional, from any thread: without it the line shows only the time taken.
  void update(uint64_t done, uint64_t total) {
    done_ = done;
    total_ = total;
  }

 private:
  void show_until_stopped();

  std::string activity_;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<uint64_t> total_ = 0;
  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace prof
