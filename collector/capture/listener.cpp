#include "collector/capture/listener.h"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "collector/base/error.h"
#include "collector/base/shortage.h"

namespace prof::capture {
namespace {

// A waiting connection holds a descriptor in flight. The kernel counts those for the whole user, and refuses
// to pass any more once they exceed the sender's limit, often 1,024. These leave the user's programs half of
// that.
constexpr int kProcessBacklog = 400;
constexpr int kFileBacklog = 100;
// The library sends right after it connects, so its connections are silent only while it is preempted.
constexpr size_t kMaxSilentConnections = 256;

Descriptor listen_for(const shared::Session& session, shared::MessageType type, int backlog) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const shared::SocketAddress address(session, type);
  if (!socket || bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket.get(), backlog) != 0) {
    throw system_error("cannot open the recording's socket");
  }
  return socket;
}

Descriptor attached_descriptor(const msghdr& header) {
  const cmsghdr* part = CMSG_FIRSTHDR(&header);
  int fd = -1;
  if (part != nullptr && part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
      part->cmsg_len == CMSG_LEN(sizeof fd)) {
    std::memcpy(&fd, CMSG_DATA(part), sizeof fd);
  }
  return Descriptor(fd);
}

bool knows_secret(const shared::Message& message, const shared::Session& session) {
  return ((message.secret[0] ^ session.secret[0]) | (message.secret[1] ^ session.secret[1])) == 0;
}

}  // namespace

Listener::Listener() {
  std::array<uint64_t, 3> random{};
  if (getrandom(random.data(), sizeof random, 0) != sizeof random) throw system_error("cannot make a secret");
  session_ = {.name = random[0],
              .secret = {random[1], random[2]},
              .collector_uid = geteuid(),
              .collector_pid = static_cast<uint64_t>(getpid())};
  socket_ = listen_for(session_, shared::MessageType::hello, kProcessBacklog);
  file_socket_ = listen_for(session_, shared::MessageType::file, kFileBacklog);
}

std::vector<Delivery> Listener::receive() {
  std::vector<Delivery> deliveries;
  read_silent_connections(deliveries);
  if (accept_all(socket_, deliveries) > kProcessBacklog) ++overflows_;
  accept_all(file_socket_, deliveries);
  return deliveries;
}

int Listener::accept_all(const Descriptor& socket, std::vector<Delivery>& deliveries) {
  pollfd waiting{socket.get(), POLLIN, 0};
  int count = 0;
  // An accept with no connection waiting still builds and destroys a socket, so poll first.
  for (; count <= kProcessBacklog && poll(&waiting, 1, 0) > 0; ++count) {
    Descriptor accepted(accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!accepted) break;
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(accepted.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    Connection connection{std::move(accepted), peer.pid, peer.uid};
    if (!read_message(connection, deliveries)) keep_silent_connection(std::move(connection));
  }
  return count;
}

void Listener::close() {
  socket_.reset();
  file_socket_.reset();
  silent_.clear();
}

bool Listener::read_message(const Connection& connection, std::vector<Delivery>& deliveries) {
  Delivery delivery{.pid = connection.pid, .uid = connection.uid};
  iovec body{&delivery.message, sizeof delivery.message};
  msghdr header{.msg_iov = &body, .msg_iovlen = 1};
  // Peek with no room for descriptors, so that none is received before the secret has been checked.
  const ssize_t size = recvmsg(connection.socket.get(), &header, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
  if (size < 0 && errno == EAGAIN) return false;
  if (size <= 0) return true;
  if (!knows_secret(delivery.message, session_)) {
    ++refused_;
  } else if (delivery.message.version != shared::kProtocolVersion || size != sizeof delivery.message) {
    ++of_other_version_;
  } else {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    header.msg_control = control.data();
    header.msg_controllen = CMSG_LEN(sizeof(int));  // the kernel closes any further descriptors
    if (recvmsg(connection.socket.get(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != size) return true;
    delivery.descriptor = attached_descriptor(header);
    if (!delivery.descriptor && (header.msg_flags & MSG_CTRUNC) != 0) note_if_shortage(EMFILE);
    deliveries.push_back(std::move(delivery));
  }
  return true;
}

void Listener::read_silent_connections(std::vector<Delivery>& deliveries) {
  if (silent_.empty()) return;
  std::vector<pollfd> states;
  states.reserve(silent_.size());
  for (const Connection& connection : silent_) states.push_back({connection.socket.get(), POLLIN, 0});
  if (poll(states.data(), states.size(), 0) <= 0) return;
  for (size_t i = 0; i < states.size(); ++i) {
    if (states[i].revents != 0 && read_message(silent_[i], deliveries)) silent_[i].socket.reset();
  }
  std::erase_if(silent_, [](const Connection& connection) { return !connection.socket; });
}

void Listener::keep_silent_connection(Connection connection) {
  silent_.push_back(std::move(connection));
  if (silent_.size() <= kMaxSilentConnections) return;
  // Another user's connections go first, so that they cannot push out ours.
  const auto stranger = std::find_if(silent_.begin(), silent_.end(), [this](const Connection& silent) {
    return silent.uid != session_.collector_uid;
  });
  silent_.erase(stranger != silent_.end() ? stranger : silent_.begin());
  ++refused_;
}

}  // namespace prof::capture
