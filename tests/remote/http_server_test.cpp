#include "collector/remote/http_server.h"

#include "collector/base/error.h"
#include "collector/remote/listening_socket.h"
#include "collector/remote/scrape_handler.h"
#include "tests/remote/peers.h"

namespace prof::remote {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;
using test::get_request;
using test::RawClient;

constexpr HttpLimits kPatientLimits{.request_time = std::chrono::minutes(10),
                                    .response_time = std::chrono::minutes(10)};

// It echoes the target. "/wait" is answered once it is asked to stop.
struct EchoServer {
  explicit EchoServer(const HttpLimits& limits = kPatientLimits) {
    ListeningSocket listener = listen_on("0");
    port = test::port_in(listener.address);
    server.emplace(std::move(listener.socket), std::bind_front(&EchoServer::answer, this), limits);
  }

  HttpResponse answer(std::string_view target, const std::stop_token& stop) {
    ++begun;
    if (target == "/throw") throw Error("it\nbroke");
    if (target == "/large") return {200, std::string(size_t{32} << 20, 'x')};
    if (target == "/wait") test::eventually([&] { return stop.stop_requested(); });
    stopped += stop.stop_requested() ? 1 : 0;
    return {200, std::string(target)};
  }

  std::atomic<int> begun = 0;
  std::atomic<int> stopped = 0;
  uint16_t port = 0;
  std::optional<HttpServer> server;
};

}  // namespace

TEST_CASE("a port alone means loopback, and a port in use is refused") {
  for (const char* address : {"0", ":0", "localhost:0", "127.0.0.1:0"})
    CHECK_THAT(listen_on(address).address, StartsWith("127.0.0.1:"));
  const ListeningSocket first = listen_on("0");
  CHECK(first.port_was_picked);
  CHECK_THROWS_WITH(listen_on(first.address),
                    "cannot listen on " + first.address + ": Address already in use");
  for (const char* address :
       {"", ":", "localhost", "65536", "-1", "::1:80", "[::1]", "[]:80", "http://a:1", "1 "})
    CHECK_THROWS_WITH(listen_on(address), Contains("give PORT, HOST:PORT or [IPV6]:PORT"));
}

TEST_CASE("the server answers a request that comes in pieces, and refuses bad ones with the cause") {
  const EchoServer echo;
  const RawClient client(echo.port, "GET /a?b HT");
  for (const char* piece : {"TP/1.1\r\nHo", "st: x\r\n\r", "\n"}) client.send(piece);
  CHECK_THAT(client.answer(), StartsWith("HTTP/1.1 200 OK\r\n") && EndsWith("\r\n\r\n/a?b"));

  std::string many_headers = "GET / HTTP/1.1\r\n";
  while (many_headers.size() < 20'000) many_headers += "A: b\r\n";
  for (const auto& [request, status] : std::vector<std::pair<std::string, std::string>>{
           {"GET /" + std::string(20'000, 'a'), "431"},
           {many_headers, "431"},
           {"\x16\x03\x01 nonsense\r\n\r\n", "400"},
           {"POST / HTTP/1.1\r\nContent-Length: 0\r\n\r\n", "405"},
           {"GET / HTTP/1.1\r\nContent-Length: 9\r\n\r\n", "413"},
           {"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "413"}}) {
    CHECK_THAT(RawClient(echo.port, request).answer(),
               StartsWith("HTTP/1.1 " + status) && Contains("X-Go-Pprof: 1"));
  }
  CHECK(echo.begun == 1);
  CHECK_THAT(RawClient(echo.port, get_request("/throw")).answer(),
             StartsWith("HTTP/1.1 500") && EndsWith("it\\nbroke\n"));
}

TEST_CASE("a request has a deadline however its bytes are spread") {
  const EchoServer echo({.request_bytes = 1 << 20, .request_time = std::chrono::milliseconds(100)});
  const RawClient client(echo.port, "GET /");
  REQUIRE(test::eventually([&] { return !client.send("a") || client.has_answer(); }));
  CHECK_THAT(client.answer(), StartsWith("HTTP/1.1 408"));
}

TEST_CASE("connections past the limit wait, and a client that goes away stops its request") {
  HttpLimits limits = kPatientLimits;
  limits.connections = 1;
  const EchoServer echo(limits);
  std::optional<RawClient> first(std::in_place, echo.port, get_request("/wait"));
  REQUIRE(test::eventually([&] { return echo.begun == 1; }));
  const RawClient second(echo.port, get_request("/second"));
  CHECK_FALSE(test::eventually([&] { return second.has_answer(); }, std::chrono::milliseconds(50)));
  first.reset();
  CHECK_THAT(second.answer(), EndsWith("/second"));
  CHECK(echo.stopped == 1);
}

TEST_CASE("the server's end frees the port, answers what it can, and waits for no client") {
  EchoServer echo;
  const RawClient silent(echo.port, "");
  const RawClient not_reading(echo.port, get_request("/large"));
  const RawClient waiting(echo.port, get_request("/wait"));
  REQUIRE(test::eventually([&] { return echo.begun == 2; }));
  echo.server->close_port();
  CHECK_NOTHROW(listen_on(std::to_string(echo.port)));
  echo.server.reset();
  CHECK_THAT(waiting.answer(), EndsWith("/wait"));
}

TEST_CASE("a scrape's path and parameters are checked before the collector is asked") {
  ScrapeHandler handler(0, {});
  for (const char* target : {"/", "/debug/pprof/heap", "/debug/pprof/symbol", "/debug/pprof/profile/x"})
    CHECK(handler.answer(target, {}).status == 404);
  for (const std::string query :
       {"seconds=0", "seconds=301", "seconds=-1", "x=1&seconds=1.5", "seconds", "metric=x"})
    CHECK(handler.answer("/debug/pprof/profile?" + query, {}).status == 400);
}

}  // namespace prof::remote
