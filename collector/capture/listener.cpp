#include "collector/capture/listener.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/base/process_watch.h"
#include "collector/base/shortage.h"

namespace prof::capture {
namespace {

constexpr int kProcessBacklog = shared::backlog_for(shared::MessageType::hello);
// The library sends right after it connects, so its connections are silent only while it is preempted.
constexpr size_t kMaxSilentConnections = 256;

Descriptor listen_for(const shared::Session& session, shared::MessageType type) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const shared::SocketAddress address(session, type);
  if (!socket || bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket.get(), shared::backlog_for(type)) != 0) {
    throw system_error("cannot open the recording's socket");
  }
  return socket;
}

bool is_listening_for(const Descriptor& socket, const shared::Session& session, shared::MessageType type) {
  const shared::SocketAddress wanted(session, type);
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0 || size != sizeof wanted ||
      std::memcmp(&address, &wanted, size) != 0) {
    return false;
  }
  int listens = 0;
  size = sizeof listens;
  return getsockopt(socket.get(), SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens != 0 &&
         fcntl(socket.get(), F_SETFL, O_NONBLOCK) == 0;
}

// 0 on a kernel where all pidfds share an inode.
uint64_t own_pidfd_inode() {
  constexpr long kPidfsMagic = 0x50494446;
  const ProcessWatch self(getpid());
  struct statfs mount {};
  struct stat status {};
  const bool unique = fstatfs(self.pidfd().get(), &mount) == 0 && mount.f_type == kPidfsMagic;
  return unique && fstat(self.pidfd().get(), &status) == 0 ? status.st_ino : 0;
}

std::array<Descriptor, shared::kMaxDescriptors> attached_descriptors(const msghdr& header) {
  std::array<Descriptor, shared::kMaxDescriptors> descriptors;
  const cmsghdr* part = CMSG_FIRSTHDR(&header);
  if (part == nullptr || part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) return descriptors;
  for (size_t i = 0; i < descriptors.size() && CMSG_LEN((i + 1) * sizeof(int)) <= part->cmsg_len; ++i) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(part) + i * sizeof fd, sizeof fd);
    descriptors[i].reset(fd);
  }
  return descriptors;
}

bool knows_secret(const shared::Message& message, const shared::Session& session) {
  return ((message.secret[0] ^ session.secret[0]) | (message.secret[1] ^ session.secret[1])) == 0;
}

}  // namespace

Listener::Listener() {
  std::array<uint64_t, 3> random{};
  if (getrandom(random.data(), sizeof random, 0) != sizeof random) throw system_error("cannot make a secret");
  struct stat libraries {};
  stat(shared::kSystemLibraries, &libraries);
  struct stat mounts {};
  stat(shared::kOwnMountNamespace, &mounts);
  session_ = {.name = random[0],
              .secret = {random[1], random[2]},
              .collector_uid = geteuid(),
              .collector_pid = static_cast<uint64_t>(getpid()),
              .collector_inode = own_pidfd_inode(),
              .system_libraries = shared::identity_of(libraries.st_dev, libraries.st_ino),
              .mount_namespace = mounts.st_ino};
  sockets_ = {listen_for(session_, shared::MessageType::hello),
              listen_for(session_, shared::MessageType::file)};
  socklen_t size = sizeof session_.network;
  getsockopt(sockets_.processes.get(), SOL_SOCKET, shared::kNetnsCookie, &session_.network, &size);
  connections_.reset(epoll_create1(EPOLL_CLOEXEC));
  if (!connections_) throw system_error("cannot open the recording's socket");
  wake_for(sockets_.processes);
}

void Listener::wake_for(const Descriptor& socket) const {
  epoll_event event{EPOLLIN, {}};
  epoll_ctl(connections_.get(), EPOLL_CTL_ADD, socket.get(), &event);
}

std::vector<Delivery> Listener::receive() {
  // An image must not arrive before the one that it replaced, which may have used another network's socket.
  constexpr int kMostRounds = 4;
  other_networks_.find_members(monotonic_now_ns());
  std::vector<Delivery> deliveries;
  for (int round = 0; round < kMostRounds; ++round) {
    const size_t earlier = deliveries.size();
    read_silent_connections(deliveries);
    accept_all(sockets_, deliveries);
    for (const OtherNetworks::Network& network : other_networks_.all())
      accept_all(network.sockets, deliveries);
    if (other_networks_.all().empty() || deliveries.size() == earlier) break;
  }
  other_networks_.close_deserted();
  return deliveries;
}

void Listener::accept_all(const ListeningSockets& sockets, std::vector<Delivery>& deliveries) {
  if (accept_all(sockets.processes, deliveries) > kProcessBacklog) ++overflows_;
  accept_all(sockets.files, deliveries);
}

void Listener::adopt_sockets(pid_t sender, ListeningSockets sockets) {
  if (!is_listening_for(sockets.processes, session_, shared::MessageType::hello) ||
      !is_listening_for(sockets.files, session_, shared::MessageType::file)) {
    return other_networks_.note_entry(sender, {});
  }
  // A peer sees the ids of whoever last called listen. Without a pidfd, the sender's uid is the likelier to
  // mean something in the namespace.
  if (session_.collector_inode != 0) {
    listen(sockets.processes.get(), shared::backlog_for(shared::MessageType::hello));
    listen(sockets.files.get(), shared::backlog_for(shared::MessageType::file));
  }
  wake_for(sockets.processes);
  other_networks_.note_entry(sender, std::move(sockets));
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
  sockets_ = {};
  other_networks_ = {};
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
    alignas(cmsghdr) std::array<char, CMSG_SPACE(shared::kMaxDescriptors * sizeof(int))> control{};
    header.msg_control = control.data();
    header.msg_controllen = control.size();  // the kernel closes any further descriptors
    if (recvmsg(connection.socket.get(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != size) return true;
    auto [first, second, third] = attached_descriptors(header);
    if (!third && (header.msg_flags & MSG_CTRUNC) != 0) note_if_shortage(EMFILE);
    if (delivery.message.type == shared::MessageType::network) {
      adopt_sockets(delivery.pid, {std::move(first), std::move(second)});
    } else {
      delivery.descriptor = std::move(first);
      delivery.folder = std::move(second);
      delivery.system_debug = std::move(third);
      deliveries.push_back(std::move(delivery));
    }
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
  // Waking us for the connection may be what preempted its sender.
  wake_for(connection.socket);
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
