#include "collector/remote/segment_forwarder.h"

#include <condition_variable>
#include <mutex>

#include "collector/base/thread.h"
#include "collector/profile/reader.h"
#include "collector/remote/segments.h"

namespace prof::remote {

SegmentForwarder::SegmentForwarder(uint64_t session_name, std::chrono::nanoseconds period,
                                   std::unique_ptr<Pusher> pusher)
    : session_name_(session_name),
      request_{.past = std::chrono::nanoseconds::max(), .period = period, .wakes = false},
      pusher_(std::move(pusher)),
      stream_(std::in_place, session_name, request_),
      thread_(start_thread([this] { forward(); })) {}

SegmentForwarder::~SegmentForwarder() {
  stop_.request_stop();
  thread_.join();
}

// A failure costs a period or two, and then the collector is asked again, but not for what was sent already.
void SegmentForwarder::forward() {
  request_.past = {};
  std::mutex mutex;
  std::condition_variable_any stopped;
  for (std::unique_lock lock(mutex); stream_ || !stop_.stop_requested();) {
    try {
      if (!stream_) stream_.emplace(session_name_, request_);
      const std::stop_callback cut_short(stop_.get_token(), [this] { stream_->stop(); });
      while (const std::optional<std::string> file = receive_segment(*stream_))
        pusher_->add(parse_profile(*file, "the segment"));
      return;
    } catch (const std::exception& error) {
      const bool was_connected = stream_.has_value();
      stream_.reset();
      if (was_connected) pusher_->lose(cause_of(error));
    }
    stopped.wait_for(lock, stop_.get_token(), request_.period, [] { return false; });
  }
}

}  // namespace prof::remote
