#include "collector/remote/pusher.h"

#include <mutex>

#include "collector/base/clock.h"
#include "tests/profile/profile_builder.h"
#include "tests/remote/peers.h"

namespace prof::remote {
namespace {

using Catch::Contains;
using test::MockPyroscope;
using Counts = std::map<std::string, int64_t>;

class WatchedPusher {
 public:
  explicit WatchedPusher(const launch::RemoteSettings& settings, const PushSecrets& secrets = {},
                         std::chrono::milliseconds timeout = std::chrono::minutes(10)) {
    pusher_.emplace(PushTarget(settings, secrets, "app"), HttpClient(timeout),
                    [this](const std::string& line) {
                      const std::lock_guard lock(mutex_);
                      told_ += line + '\n';
                    });
  }

  void add(Profile segment = profile_from_folded("main;work 3")) {
    segment.summary.start_unix_ns = read_clock_ns(CLOCK_REALTIME);
    pusher_->add(std::move(segment));
  }

  void wait_until_told(const std::string& text) {
    const bool is_told = test::eventually([&] { return told().find(text) != std::string::npos; });
    INFO(told());
    REQUIRE(is_told);
  }

  std::string finish() {
    pusher_.reset();
    return told();
  }

 private:
  std::string told() {
    const std::lock_guard lock(mutex_);
    return told_;
  }

  std::mutex mutex_;
  std::string told_;
  std::optional<Pusher> pusher_;
};

}  // namespace

TEST_CASE("the heap is pushed as one profile of four columns, beside CPU time") {
  const MockPyroscope server;
  WatchedPusher pusher({.push = server.url()});
  pusher.add(ProfileBuilder().folded("main;work 3").blocks("main;keep 5\n main;keep -2", 100).build());
  server.wait_for(2);
  CHECK(pusher.finish().empty());
  CHECK(server.counts() == Counts{{"main;work", 3}});
  const std::vector<test::Ingested> requests = server.requests();
  REQUIRE(requests.size() == 2);
  CHECK(requests[1].type == "inuse_space");
  REQUIRE(requests[1].samples.size() == 1);
  CHECK(requests[1].samples[0].count == 5);
  CHECK(requests[1].samples[0].value == 300);
}

TEST_CASE("a pushed segment keeps its stacks and labels, and loses its ids and addresses") {
  const MockPyroscope server;
  WatchedPusher pusher(
      {.push = server.url(), .service = "shop/api", .labels = {"zone=a&b=c #{é%41+", "env = prod"}},
      {.headers = "X-Scope-OrgID: team", .credentials = "user:password"});
  ProfileBuilder builder;
  builder.thread("worker").folded("main;work;+inner 3").thread("other").folded("main;work;+inner 2");
  builder.labels({{"a.b", "1"}, {"a_b", "2"}, {"service_name", "x\ty"}}).folded("main;[waiting: futex] 4");
  Profile segment = builder.build();
  segment.threads.back().name = "worker";
  // The second thread ran at another address of the same line.
  const StackNode leaf = segment.stacks[segment.samples[3].stack];
  segment.locations.push_back(segment.locations[leaf.location]);
  segment.locations.back().address += 4;
  segment.stacks.push_back({leaf.parent, static_cast<LocationId>(segment.locations.size() - 1)});
  segment.samples[3].stack = segment.stacks.size() - 1;
  pusher.add(Profile());
  pusher.add(segment);
  server.wait_for(2);
  CHECK(pusher.finish().empty());

  const std::vector<test::Ingested> requests = server.requests();
  REQUIRE(requests.size() == 2);
  CHECK(requests[0].name == "shop/api{env=prod,zone=a&b=c #{é%41+}");
  CHECK_THAT(requests[0].headers,
             Contains("X-Scope-OrgID: team\n") && Contains("Authorization: Basic dXNlcjpwYXNzd29yZA==\n"));
  REQUIRE(requests[0].samples.size() == 1);
  CHECK(requests[0].samples[0].labels == "process=app,thread=worker");
  CHECK(requests[0].samples[0].value == 5 * kMillisecondNs);
  CHECK(server.counts() == Counts{{"main;work;inner", 5}});
  CHECK(server.counts("wall") == Counts{{"main;work;inner", 5}, {"main;[waiting: futex]", 4}});
  CHECK(requests[1].samples.back().labels ==
        "process=app,thread=worker,a_b=1,a_b_=2,label_service_name=x\\x09y");
}

TEST_CASE("the program's labels get the room that the service's leave") {
  const MockPyroscope server;
  launch::RemoteSettings settings{.push = server.url()};
  while (settings.labels.size() < 23)
    settings.labels.push_back("k" + std::to_string(settings.labels.size()) + "=v");
  WatchedPusher pusher(settings);
  ProfileBuilder builder;
  builder.thread("worker").labels({{"a", "1"}, {"b", "2"}, {"c", "3"}}).folded("main 1");
  pusher.add(builder.build());
  server.wait_for(1);
  CHECK(pusher.finish().empty());
  CHECK(server.requests().at(0).samples.at(0).labels == "process=app,thread=worker,a=1");
}

TEST_CASE("a segment beyond the server's limits arrives in parts, with its totals") {
  ProfileBuilder builder;
  Counts expected;
  const auto add = [&](const std::string& outer, const std::string& inner) {
    builder.stack({outer, inner});
    ++expected[outer + ';' + inner];
  };
  SECTION("samples") {
    for (int index = 0; index <= 16'000; ++index)
      add(std::to_string(index / 128), std::to_string(index % 128));
  }
  SECTION("bytes and depth") {
    for (int index = 0; index < 50; ++index) add("main", std::string(42'000, 'f') + std::to_string(index));
    builder.stack(std::vector<std::string>(1001, "f"), 2);
    std::string cut = "[truncated]";
    for (int depth = 1; depth < 1000; ++depth) cut += ";f";
    expected[cut] = 2;
  }
  const MockPyroscope server;
  WatchedPusher pusher({.push = server.url()});
  pusher.add(builder.build());
  server.wait_for(2);
  pusher.finish();
  const std::vector<test::Ingested> requests = server.requests();
  REQUIRE(requests.size() == 2);
  CHECK(requests[0].reason + requests[1].reason == "");
  CHECK(requests[0].time != requests[1].time);
  CHECK((server.counts() == expected));
}

TEST_CASE("profiles wait for a server that is down or limiting, and arrive once") {
  const test::ClosedPort port;
  WatchedPusher pusher({.push = port.url()});
  pusher.add();
  pusher.add();
  pusher.wait_until_told("cannot push to " + port.url() + "/ingest: Failed to connect");
  const MockPyroscope server({"--port", port.port, "429:1", "200"});
  server.wait_for(3);
  pusher.wait_until_told("works again\n");
  CHECK_THAT(pusher.finish(), Contains("status 429"));
  CHECK(server.counts() == Counts{{"main;work", 6}});
}

TEST_CASE("a refusal is told without the secret, and neither retried nor followed") {
  const MockPyroscope server({"401", "422", "307", "200"});
  WatchedPusher pusher({.push = server.url()},
                       {.headers = "Authorization: Bearer hunter2" + std::string(5000, 'x')});
  for (int segment = 0; segment < 4; ++segment) pusher.add();
  pusher.wait_until_told("works again; 3 profiles were lost");
  CHECK_THAT(pusher.finish(), Contains("status 401: refused \\x1b[1m[hidden];") && Contains("status 422") &&
                                  Contains("a redirect is not followed") && !Contains("hunter2"));
  CHECK(server.requests().size() == 4);
}

TEST_CASE("a server that never answers is given up on") {
  const MockPyroscope server({"hang"});
  WatchedPusher pusher({.push = server.url()}, {}, std::chrono::milliseconds(100));
  pusher.add();
  pusher.wait_until_told("time");
  CHECK_THAT(pusher.finish(), Contains("1 profile did not reach"));
}

TEST_CASE("TLS checks the certificate and the host's name") {
  const test::TempFolder folder;
  test::output_of({.arguments = {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                 "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-keyout",
                                 folder / "key", "-out", folder / "certificate"}});
  const MockPyroscope server(
      {"--certificate",
       folder.write("both", test::read_text(folder / "key") + test::read_text(folder / "certificate"))});
  WatchedPusher untrusted({.push = "https://localhost:" + server.port()});
  WatchedPusher misnamed({.push = "https://127.0.0.1:" + server.port(), .ca_file = folder / "certificate"});
  WatchedPusher trusted({.push = "https://localhost:" + server.port(), .ca_file = folder / "certificate"});
  for (WatchedPusher* pusher : {&untrusted, &misnamed, &trusted}) pusher->add();
  untrusted.wait_until_told("certificate");
  misnamed.wait_until_told("does not match");
  server.wait_for(1);
  for (WatchedPusher* pusher : {&untrusted, &misnamed, &trusted}) pusher->finish();
  CHECK(server.counts() == Counts{{"main;work", 3}});
}

}  // namespace prof::remote
