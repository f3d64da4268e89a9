#include "collector/recording/control/server.h"

#include <fmt/format.h>
#include <sys/epoll.h>

#include <array>
#include <cerrno>

namespace prof::recording {
namespace {

constexpr size_t kMostClients = 32;
constexpr std::chrono::seconds kReaderPatience{60};
constexpr std::chrono::milliseconds kClosingPatience{500};

std::string reply_frame(ReplyKind kind, std::string_view bytes) {
  const ReplyHeader header{kind, static_cast<uint32_t>(bytes.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
}

void refuse_at_once(const Descriptor& connection, std::string_view why) {
  const std::string frame = reply_frame(ReplyKind::error, why);
  send(connection.get(), frame.data(), frame.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool watch(const Descriptor& epoll, const Descriptor& source) {
  epoll_event event{EPOLLIN | EPOLLRDHUP | EPOLLET};
  return epoll_ctl(epoll.get(), EPOLL_CTL_ADD, source.get(), &event) == 0;
}

}  // namespace

ControlClient::ControlClient(Descriptor connection)
    : connection_(std::move(connection)), writer_(connection_.duplicate()) {}

bool ControlClient::has_left() const {
  if (writer_.has_stalled_for(kReaderPatience)) shutdown(connection_.get(), SHUT_RDWR);
  return hung_up_ || is_answered_ || writer_.error() != 0;
}

void ControlClient::send(ReplyKind kind, std::string_view bytes) {
  if (is_answered_) return;
  writer_.write(reply_frame(kind, bytes));
  if (kind == ReplyKind::end || kind == ReplyKind::error) is_answered_ = true;
}

ControlServer::ControlServer(uint64_t session_name)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      events_(epoll_create1(EPOLL_CLOEXEC)) {
  const ControlAddress address(session_name);
  if (bind(socket_.get(), address.get(), sizeof address) != 0 || listen(socket_.get(), kMostClients) != 0 ||
      !watch(events_, socket_))
    socket_.reset();
}

std::vector<ControlServer::Request> ControlServer::take_requests() {
  // They only wake the collector: every client is looked at.
  std::array<epoll_event, 2 * kMostClients> events{};
  epoll_wait(events_.get(), events.data(), events.size(), 0);
  std::erase_if(clients_, [](const std::shared_ptr<ControlClient>& client) {
    return client.use_count() == 1 && client->has_left() && client->backlog_bytes() == 0;
  });
  accept_clients();
  std::vector<Request> requests;
  for (const std::shared_ptr<ControlClient>& client : clients_) {
    if (std::optional<Request> request = read_request(client)) requests.push_back(std::move(*request));
    char more = 0;
    if (recv(client->connection_.get(), &more, 1, MSG_DONTWAIT | MSG_PEEK) == 0) client->hung_up_ = true;
  }
  return requests;
}

void ControlServer::accept_clients() {
  // No more than can be waiting, so that a flood cannot hold up the drain. Each later one is an event.
  for (size_t i = 0; i <= kMostClients; ++i) {
    Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection) return;
    if (const std::optional<uid_t> peer = uid_of_peer(connection); peer != geteuid() && peer != 0U) {
      refuse_at_once(connection, "only the recording's user and root may ask");
    } else if (clients_.size() >= kMostClients) {
      refuse_at_once(connection,
                     fmt::format("the collector is serving {} others, which is its limit", kMostClients));
    } else if (watch(events_, connection)) {
      clients_.push_back(std::make_shared<ControlClient>(std::move(connection)));
    }
  }
}

std::optional<ControlServer::Request> ControlServer::read_request(
    const std::shared_ptr<ControlClient>& client) {
  ControlRequest wire;
  const ssize_t size =
      client->has_asked_ ? 0 : recv(client->connection_.get(), &wire, sizeof wire, MSG_DONTWAIT);
  if (size <= 0) return std::nullopt;
  client->has_asked_ = true;
  if (size != sizeof wire || wire.version != ControlRequest::kVersion ||
      std::min({wire.past_ns, wire.length_ns, wire.period_ns}) < 0) {
    client->send(ReplyKind::error, "the collector is of another version of prof");
    return std::nullopt;
  }
  if ((wire.flags & ControlRequest::kDump) != 0) return Request{client};
  using std::chrono::nanoseconds;
  return Request{
      client,
      SegmentRequest{nanoseconds(wire.past_ns), nanoseconds(wire.length_ns), nanoseconds(wire.period_ns),
                     (wire.flags & ControlRequest::kWall) != 0, (wire.flags & ControlRequest::kWakes) != 0}};
}

void ControlServer::close() {
  socket_.reset();
  const auto deadline = std::chrono::steady_clock::now() + kClosingPatience;
  for (const std::shared_ptr<ControlClient>& client : std::exchange(clients_, {})) {
    client->writer_.wait_for(
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now()));
  }
}

}  // namespace prof::recording
