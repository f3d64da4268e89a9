#include "collector/remote/push_queue.h"

#include <catch2/catch.hpp>

namespace prof::remote {
namespace {

struct WatchedQueue {
  // Makes the next try when it is due.
  bool answer(const HttpReply& reply) {
    now_ns = std::max(now_ns, queue.due_ns());
    return queue.settle(queue.take(), reply, now_ns);
  }

  void add(std::string body = "profile") { queue.add({.body = std::move(body), .queued_ns = now_ns}); }

  int64_t now_ns = kSecondNs;
  std::string told;
  PushQueue queue{"URL", [this](const std::string& line) { told += line + '\n'; }};
};

}  // namespace

TEST_CASE_METHOD(WatchedQueue, "tries back off, and each cause is told once") {
  add();
  int64_t longest_ns = PushQueue::kFirstDelayNs;
  for (int tries = 0; tries < 10; ++tries) {
    CHECK_FALSE(answer(tries % 2 == 0 ? HttpReply{-8, "no connection"} : HttpReply{503, "busy\n"}));
    CHECK(queue.due_ns() - now_ns <= longest_ns);
    CHECK(queue.due_ns() - now_ns >= longest_ns / 2);
    longest_ns = std::min(2 * longest_ns, PushQueue::kLongestDelayNs);
  }
  CHECK(answer({200}));
  queue.close();
  CHECK(told ==
        "cannot push to URL: no connection\ncannot push to URL: status 503: busy\npushing to URL works "
        "again\n");
}

TEST_CASE_METHOD(WatchedQueue, "Retry-After is honoured up to a limit") {
  add();
  answer({429, "", std::chrono::seconds(20)});
  CHECK(queue.due_ns() == now_ns + 20 * kSecondNs);
  answer({429, "", std::chrono::seconds::max()});
  CHECK(queue.due_ns() == now_ns + 300 * kSecondNs);
}

TEST_CASE_METHOD(WatchedQueue, "what is refused for good is dropped and counted") {
  for (const long status : {301, 400, 401, 403, 404, 413, 422, 422}) {
    add();
    CHECK(answer({status}));
    CHECK(queue.empty());
  }
  queue.close();
  CHECK(std::ranges::count(told, '\n') == 8);
  CHECK_THAT(told, Catch::EndsWith("8 profiles did not reach URL\n"));
}

TEST_CASE_METHOD(WatchedQueue, "the oldest profiles give way to the queue's bounds") {
  for (const char mark : {'a', 'b', 'c', 'd'}) add(std::string(PushQueue::kMostBytes / 2, mark));
  Upload oldest = queue.take();
  CHECK(oldest.body.front() == 'c');
  queue.settle(std::move(oldest), {200}, now_ns);
  CHECK(told ==
        "cannot push to URL: too many profiles are waiting, so the oldest are dropped\n"
        "pushing to URL works again; 2 profiles were lost\n");
  while (!queue.empty()) answer({500});
  CHECK(now_ns > PushQueue::kMostAgeNs);
  CHECK(now_ns < PushQueue::kMostAgeNs + 2 * PushQueue::kLongestDelayNs);
}

TEST_CASE_METHOD(WatchedQueue, "a server that fails every other request does not fill the log") {
  for (int round = 0; round < 100; ++round) {
    add();
    answer({429});
    answer({200});
  }
  CHECK(std::ranges::count(told, '\n') == 3);
  now_ns += 60 * kSecondNs;
  add();
  answer({200});
  CHECK_THAT(told, Catch::EndsWith("status 429\npushing to URL works again\n"));
}

}  // namespace prof::remote
