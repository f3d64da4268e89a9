#pragma once

#include <cstdint>
#include <deque>
#include <random>
#include <set>
#include <string>

#include "collector/base/clock.h"
#include "collector/launch/remote.h"
#include "collector/remote/http_client.h"

namespace prof::remote {

struct Upload {
  int64_t from = 0;  // in Unix seconds
  int64_t until = 0;
  std::string body;
  int64_t queued_ns = 0;
};

// Decides what is sent when, what is dropped, and what the user is told. It has no clock, thread or socket.
class PushQueue {
 public:
  static constexpr size_t kMostBytes = size_t{16} << 20;
  // This also ends the tries of a profile that a server will always fail on.
  static constexpr int64_t kMostAgeNs = 15 * 60 * kSecondNs;
  static constexpr int64_t kFirstDelayNs = kSecondNs / 2;
  static constexpr int64_t kLongestDelayNs = 60 * kSecondNs;
  static constexpr std::chrono::seconds kLongestRetryAfter{300};

  PushQueue(std::string endpoint, launch::Remote::Notify notify);

  void add(Upload upload);
  // For a segment that could not be made into uploads.
  void lose(const std::string& cause, int64_t now_ns);

  bool empty() const { return uploads_.empty(); }
  int64_t due_ns() const { return std::max(backed_off_ns_, allowed_ns_); }
  // When the server wants the next try, by its Retry-After.
  int64_t allowed_ns() const { return allowed_ns_; }

  // The oldest upload. Give it back to settle(), with what became of it.
  Upload take();
  // False if it stays for another try.
  bool settle(Upload upload, const HttpReply& reply, int64_t now_ns);

  // Counts what is left as lost, and gives the count. Nothing is told after this.
  void close();

 private:
  void enforce_bounds(int64_t now_ns);
  void note_failure(const std::string& cause, const std::string& message, int64_t now_ns);
  void note_success(int64_t now_ns);

  std::string endpoint_;
  launch::Remote::Notify notify_;
  std::deque<Upload> uploads_;
  size_t bytes_ = 0;
  bool one_is_taken_ = false;
  int64_t delay_ns_ = kFirstDelayNs;
  int64_t backed_off_ns_ = 0;
  int64_t allowed_ns_ = 0;
  std::minstd_rand jitter_;
  // Since pushing last worked:
  std::set<std::string> told_causes_;
  uint64_t lost_ = 0;
  int64_t failed_ns_ = 0;
  bool has_recovered_ = false;
};

}  // namespace prof::remote
