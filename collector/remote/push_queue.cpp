#include "collector/remote/push_queue.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::remote {
namespace {

// After a relapse, pushing must work for this long before the user hears so. A server that fails every other
// request would otherwise fill the log.
constexpr int64_t kSteadyNs = 60 * kSecondNs;
constexpr size_t kReasonBytes = 400;

bool is_temporary(long status) { return status < 0 || status == 408 || status == 429 || status >= 500; }

std::string reason_of(const HttpReply& reply) {
  const std::string start = reply.text.substr(0, kReasonBytes);
  std::string text = terminal_text(start.substr(0, start.find_last_not_of("\r\n ") + 1));
  if (reply.text.size() > kReasonBytes) text += "...";
  if (reply.status < 0) return text;
  if (reply.status / 100 == 3) text = "a redirect is not followed, so give the final URL";
  return fmt::format("status {}{}{}", reply.status, text.empty() ? "" : ": ", text);
}

}  // namespace

PushQueue::PushQueue(std::string endpoint, launch::Remote::Notify notify)
    : endpoint_(std::move(endpoint)), notify_(std::move(notify)), jitter_(monotonic_now_ns()) {}

void PushQueue::add(Upload upload) {
  bytes_ += upload.body.size();
  uploads_.push_back(std::move(upload));
  enforce_bounds(uploads_.back().queued_ns);
}

void PushQueue::lose(const std::string& cause, int64_t now_ns) {
  ++lost_;
  note_failure(cause, cause, now_ns);
}

Upload PushQueue::take() {
  Upload upload = std::move(uploads_.front());
  uploads_.pop_front();
  bytes_ -= upload.body.size();
  one_is_taken_ = true;
  return upload;
}

bool PushQueue::settle(Upload upload, const HttpReply& reply, int64_t now_ns) {
  one_is_taken_ = false;
  const std::string cause = std::to_string(reply.status);
  if (!is_temporary(reply.status)) {
    delay_ns_ = kFirstDelayNs;
    backed_off_ns_ = allowed_ns_ = 0;
    if (reply.status / 100 == 2) {
      note_success(now_ns);
    } else {
      ++lost_;
      note_failure(cause, reason_of(reply) + "; such profiles are dropped", now_ns);
    }
    return true;
  }
  note_failure(cause, reason_of(reply), now_ns);
  // Machines that lost their server together should not come back together.
  backed_off_ns_ = now_ns + std::uniform_int_distribution(delay_ns_ / 2, delay_ns_)(jitter_);
  delay_ns_ = std::min(2 * delay_ns_, kLongestDelayNs);
  allowed_ns_ = now_ns + std::clamp(reply.retry_after, {}, kLongestRetryAfter).count() * kSecondNs;
  bytes_ += upload.body.size();
  uploads_.push_front(std::move(upload));
  enforce_bounds(now_ns);
  return false;
}

void PushQueue::close() {
  const launch::Remote::Notify notify = std::exchange(notify_, [](const std::string&) {});
  lost_ += uploads_.size() + (one_is_taken_ ? 1 : 0);
  uploads_.clear();
  if (lost_ > 0) {
    notify(fmt::format("{} did not reach {}", format_count(lost_, "profile", "profiles"), endpoint_));
  } else if (!told_causes_.empty()) {
    notify(fmt::format("pushing to {} works again", endpoint_));
  }
}

void PushQueue::enforce_bounds(int64_t now_ns) {
  while (!uploads_.empty() && (bytes_ > kMostBytes || now_ns - uploads_.front().queued_ns > kMostAgeNs)) {
    bytes_ -= uploads_.front().body.size();
    uploads_.pop_front();
    lose("too many profiles are waiting, so the oldest are dropped", now_ns);
  }
}

void PushQueue::note_failure(const std::string& cause, const std::string& message, int64_t now_ns) {
  failed_ns_ = now_ns;
  if (told_causes_.insert(cause).second) notify_(fmt::format("cannot push to {}: {}", endpoint_, message));
}

void PushQueue::note_success(int64_t now_ns) {
  if (told_causes_.empty() || (has_recovered_ && now_ns - failed_ns_ < kSteadyNs)) return;
  notify_(
      fmt::format("pushing to {} works again{}", endpoint_,
                  lost_ == 0 ? "" : "; " + format_count(lost_, "profile was lost", "profiles were lost")));
  told_causes_.clear();
  lost_ = 0;
  has_recovered_ = true;
}

}  // namespace prof::remote
