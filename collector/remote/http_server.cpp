#include "collector/remote/http_server.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <span>
#include <vector>

#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/base/text.h"
#include "collector/base/thread.h"
#include "collector/base/units.h"

namespace prof::remote {
namespace {

namespace http = boost::beast::http;

constexpr std::chrono::milliseconds kLastResponseTime{1000};
constexpr std::chrono::milliseconds kLingerTime{1000};
constexpr std::chrono::milliseconds kPeerPoll{100};

int64_t deadline_after(std::chrono::nanoseconds time) { return monotonic_now_ns() + time.count(); }

// 0 at the stream's end, on an error, and once the deadline has passed or `ending` is set.
size_t receive_by(const Descriptor& socket, std::span<char> buffer, int64_t deadline_ns,
                  const std::atomic<bool>& ending) {
  while (monotonic_now_ns() < deadline_ns) {
    const ssize_t size = recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (size >= 0) return size;
    if (errno != EAGAIN || ending) break;
    pollfd source{socket.get(), POLLIN, 0};
    poll(&source, 1, kPeerPoll.count());
  }
  return 0;
}

void send_by(const Descriptor& socket, std::string_view bytes, int64_t deadline_ns,
             const std::atomic<bool>& ending) {
  while (!bytes.empty() && monotonic_now_ns() < deadline_ns) {
    const ssize_t size = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN) return;
    if (size > 0) bytes.remove_prefix(size);
    if (ending) deadline_ns = std::min(deadline_ns, deadline_after(kLastResponseTime));
    pollfd sink{socket.get(), POLLOUT, 0};
    if (size < 0) poll(&sink, 1, kPeerPoll.count());
  }
}

// `go tool pprof` shows an error's text only with these two headers.
std::string response_bytes(const HttpResponse& response) {
  const bool failed = response.status != 200;
  const std::string body = failed ? terminal_text(response.body) + '\n' : response.body;
  return fmt::format(
             "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}"
             "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
             response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
             failed ? "text/plain; charset=utf-8\r\nX-Go-Pprof: 1" : "application/octet-stream", body.size(),
             response.status == 405 ? "Allow: GET\r\n" : "") +
         body;
}

}  // namespace

HttpServer::HttpServer(Descriptor listener, Handler handler, const HttpLimits& limits)
    : listener_(std::move(listener)),
      handler_(std::move(handler)),
      limits_(limits),
      wakeups_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wakeups_) throw system_error("cannot serve HTTP");
  supervisor_ = start_thread([this] { supervise(); });
}

HttpServer::~HttpServer() {
  close_port();
  supervisor_.join();
}

void HttpServer::close_port() {
  ending_ = true;
  shutdown(listener_.get(), SHUT_RDWR);
  eventfd_write(wakeups_.get(), 1);
}

void HttpServer::supervise() {
  while (!ending_) {
    try {
      watch_connections();
    } catch (const std::exception&) {
      // Descriptors, threads or memory have run out. The clients that are being served will free some.
      std::this_thread::sleep_for(kPeerPoll);
    }
  }
  for (Connection& connection : connections_) connection.stop.request_stop();
  for (Connection& connection : connections_) connection.thread.join();
}

void HttpServer::watch_connections() {
  const bool has_room = connections_.size() < limits_.connections;
  std::vector<pollfd> sources{{has_room ? listener_.get() : -1, POLLIN, 0}, {wakeups_.get(), POLLIN, 0}};
  for (const Connection& connection : connections_)
    sources.push_back({connection.stop.stop_requested() ? -1 : connection.socket.get(), POLLRDHUP, 0});
  if (poll(sources.data(), sources.size(), -1) < 0) throw system_error("cannot wait for clients");
  eventfd_t count = 0;
  eventfd_read(wakeups_.get(), &count);

  size_t index = 2;
  for (Connection& connection : connections_) {
    if (sources[index++].revents != 0) connection.stop.request_stop();
  }
  connections_.remove_if([](Connection& connection) {
    if (!connection.done) return false;
    connection.thread.join();
    return true;
  });
  if (sources.front().revents == POLLIN) admit();
}

void HttpServer::admit() {
  std::list<Connection> admitted(1);
  Connection& connection = admitted.front();
  connection.socket.reset(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connection.socket) throw system_error("cannot accept a client");
  connection.thread = start_thread([this, &connection] {
    try {
      serve(connection);
    } catch (const std::bad_alloc&) {
      note_if_shortage(ENOMEM);
    }
    connection.done = true;
    eventfd_write(wakeups_.get(), 1);
  });
  connections_.splice(connections_.end(), admitted);
}

void HttpServer::serve(const Connection& connection) const {
  const std::string response = response_bytes(answer(connection));
  send_by(connection.socket, response, deadline_after(limits_.response_time), ending_);
  // Closing a socket with unread bytes resets it, and the client may then lose the response.
  shutdown(connection.socket.get(), SHUT_WR);
  std::array<char, 4096> unread{};
  const int64_t deadline_ns = deadline_after(kLingerTime);
  while (receive_by(connection.socket, unread, deadline_ns, ending_) > 0 && !ending_) {
  }
}

HttpResponse HttpServer::answer(const Connection& connection) const try {
  const int64_t deadline_ns = deadline_after(limits_.request_time);
  http::request_parser<http::empty_body> parser;
  parser.header_limit(limits_.request_bytes);
  std::vector<char> buffer(limits_.request_bytes);
  for (size_t filled = 0, parsed = 0; !parser.is_header_done();) {
    if (filled == buffer.size())
      return {431, fmt::format("the request is longer than {} bytes", format_count(buffer.size()))};
    const size_t size =
        receive_by(connection.socket, std::span(buffer).subspan(filled), deadline_ns, ending_);
    if (size == 0) return {408, "the request did not arrive in time"};
    filled += size;
    boost::beast::error_code error;
    parsed += parser.put(boost::asio::const_buffer(buffer.data() + parsed, filled - parsed), error);
    // The buffer is full when the parser's own limit is met.
    if (error && error != http::error::need_more && error != http::error::header_limit)
      return {400, "the request is malformed: " + error.message()};
  }
  if (parser.get().method() != http::verb::get) return {405, "only GET is served"};
  if (!parser.is_done()) return {413, "a request may have no body"};
  return handler_(std::string(parser.get().target()), connection.stop.get_token());
} catch (const std::exception& error) {
  return {500, cause_of(error)};
}

}  // namespace prof::remote
