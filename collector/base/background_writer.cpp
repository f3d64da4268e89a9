#include "collector/base/background_writer.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "collector/base/output.h"
#include "collector/base/thread.h"

namespace prof::inline base {
namespace {

constexpr std::chrono::seconds kStalledAfter{1};
constexpr std::chrono::milliseconds kHurryPollInterval{10};

}  // namespace

struct BackgroundWriter::State {
  Descriptor stream;
  std::mutex mutex;
  std::condition_variable emptied;
  std::deque<char> backlog;  // a thread is writing whenever it is not empty
  std::chrono::steady_clock::time_point last_progress;
  int error = 0;

  // In small pieces, so that a slow reader can be told from a stalled one.
  void write_backlog() {
    std::array<char, PIPE_BUF> piece{};
    std::unique_lock lock(mutex);
    while (!backlog.empty()) {
      last_progress = std::chrono::steady_clock::now();
      const size_t size = std::min(backlog.size(), piece.size());
      std::copy_n(backlog.begin(), size, piece.begin());
      lock.unlock();
      const int result = write_fully(stream.get(), {piece.data(), size}) ? 0 : errno;
      lock.lock();
      error = result;
      backlog.erase(backlog.begin(), error == 0 ? backlog.begin() + size : backlog.end());
    }
    emptied.notify_all();
  }
};

BackgroundWriter::BackgroundWriter(Descriptor stream) : state_(std::make_shared<State>()) {
  state_->stream = std::move(stream);
}

void BackgroundWriter::write(std::string_view bytes) {
  std::unique_lock lock(state_->mutex);
  if (state_->error != 0 || bytes.empty()) return;
  const bool idle = state_->backlog.empty();
  state_->backlog.insert(state_->backlog.end(), bytes.begin(), bytes.end());
  if (!idle) return;
  state_->last_progress = std::chrono::steady_clock::now();
  lock.unlock();
  try {
    start_thread([state = state_] { state->write_backlog(); }).detach();
  } catch (const std::exception&) {
    state_->write_backlog();
  }
}

size_t BackgroundWriter::backlog_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->backlog.size();
}

bool BackgroundWriter::has_stalled_for(std::chrono::seconds time) const {
  const std::lock_guard lock(state_->mutex);
  return !state_->backlog.empty() && std::chrono::steady_clock::now() - state_->last_progress > time;
}

int BackgroundWriter::error() const {
  const std::lock_guard lock(state_->mutex);
  return state_->error;
}

bool BackgroundWriter::wait_for(std::chrono::milliseconds patience) const {
  std::unique_lock lock(state_->mutex);
  return state_->emptied.wait_for(lock, patience, [this] { return state_->backlog.empty(); });
}

bool BackgroundWriter::wait_for_reader(const std::function<bool()>& hurried) const {
  while (!wait_for(kHurryPollInterval)) {
    if (hurried && hurried() && has_stalled_for(kStalledAfter)) return false;
  }
  return true;
}

}  // namespace prof::inline base
