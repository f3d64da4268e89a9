#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace prof::inline base {

// While it lives, and once a second has passed, keeps a line on stderr up to date, if that is a terminal.
// It has a thread there, so do not fork while one lives.
class Progress {
 public:
  explicit Progress(std::string activity);  // "reading app.prof"

  // Optional, from any thread: without it the line shows only the time taken.
  void update(uint64_t done, uint64_t total) {
    done_ = done;
    total_ = total;
  }

 private:
  void show_until_stopped(const std::stop_token& stop);

  std::string activity_;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<uint64_t> total_ = 0;
  std::jthread thread_;
};

}  // namespace prof::inline base
