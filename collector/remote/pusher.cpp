#include "collector/remote/pusher.h"

#include <condition_variable>
#include <mutex>

#include "collector/base/shortage.h"
#include "collector/base/thread.h"
#include "collector/remote/push_queue.h"
#include "collector/remote/segments.h"

namespace prof::remote {

struct Pusher::State {
  State(PushTarget its_target, HttpClient its_client, launch::Remote::Notify notify)
      : target(std::move(its_target)),
        client(std::move(its_client)),
        queue(target.endpoint(), std::move(notify)) {}

  void send_all();
  bool await_turn(std::unique_lock<std::mutex>& lock);
  HttpReply send(const Upload& upload);

  PushTarget target;  // the sender alone uses the client, and changes this
  HttpClient client;

  std::mutex mutex;
  std::condition_variable changed;
  PushQueue queue;
  std::optional<int64_t> deadline_ns;  // set at the end
  bool done = false;
};

// False once there is no more to send. At the end only the server's own Retry-After delays a try.
bool Pusher::State::await_turn(std::unique_lock<std::mutex>& lock) {
  for (;;) {
    const int64_t now_ns = monotonic_now_ns();
    const int64_t due_ns = deadline_ns ? queue.allowed_ns() : queue.due_ns();
    if (deadline_ns && (queue.empty() || std::max(now_ns, due_ns) >= *deadline_ns)) return false;
    if (queue.empty()) {
      changed.wait(lock);
    } else if (now_ns < due_ns) {
      changed.wait_for(lock, std::chrono::nanoseconds(due_ns - now_ns));
    } else {
      return true;
    }
  }
}

HttpReply Pusher::State::send(const Upload& upload) try {
  bool gave_up = false;
  HttpReply reply = client.post(target.post(upload.from, upload.until, upload.body), [&] {
    const std::lock_guard lock(mutex);
    return gave_up = deadline_ns && monotonic_now_ns() >= *deadline_ns;
  });
  if (gave_up && reply.status < 0) reply.text = "the server had not answered by the end of the recording";
  if (reply.status > 0) reply.text = target.hide_secrets(std::move(reply.text));
  return reply;
} catch (const std::exception& error) {
  return {-1, cause_of(error)};
}

void Pusher::State::send_all() {
  std::unique_lock lock(mutex);
  while (await_turn(lock)) {
    const bool is_last_try = deadline_ns.has_value();
    Upload upload = queue.take();
    lock.unlock();
    const HttpReply reply = send(upload);
    lock.lock();
    const bool may_wait = reply.retry_after.count() > 0;
    if (!queue.settle(std::move(upload), reply, monotonic_now_ns()) && is_last_try && !may_wait) break;
  }
}

Pusher::Pusher(PushTarget target, HttpClient client, launch::Remote::Notify notify)
    : state_(std::make_shared<State>(std::move(target), std::move(client), std::move(notify))),
      sender_(start_thread([state = state_] {
        try {
          state->send_all();
        } catch (const std::bad_alloc&) {
          note_if_shortage(ENOMEM);
        }
        const std::lock_guard lock(state->mutex);
        state->done = true;
        state->changed.notify_all();
      })) {}

Pusher::~Pusher() {
  constexpr std::chrono::milliseconds kCurlLatency{1200};
  std::unique_lock lock(state_->mutex);
  state_->deadline_ns = monotonic_now_ns() + kLastPushTime.count() * kSecondNs;
  state_->changed.notify_all();
  const bool done =
      state_->changed.wait_for(lock, kLastPushTime + kCurlLatency, [this] { return state_->done; });
  try {
    state_->queue.close();
  } catch (const std::bad_alloc&) {
    note_if_shortage(ENOMEM);
  }
  lock.unlock();
  if (done) {
    sender_.join();
  } else {
    sender_.detach();
  }
}

void Pusher::add(Profile segment) {
  const int64_t start_ns = segment.summary.start_unix_ns;
  const int64_t end_ns = start_ns + segment.summary.duration_ns;
  for (std::string& body : pushed_pprofs(std::move(segment), {.labels = state_->target.label_room()})) {
    const std::lock_guard lock(state_->mutex);
    state_->queue.add({start_ns / kSecondNs, end_ns / kSecondNs + 1, std::move(body), monotonic_now_ns()});
    state_->changed.notify_all();
  }
}

void Pusher::lose(const char* cause) noexcept try {
  const std::lock_guard lock(state_->mutex);
  state_->queue.lose(cause, monotonic_now_ns());
} catch (const std::bad_alloc&) {
  note_if_shortage(ENOMEM);
}

}  // namespace prof::remote
