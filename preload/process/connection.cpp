#include "preload/process/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <initializer_list>

#include "preload/handler/state.h"

namespace prof {
namespace {

using shared::MessageType;

// Written when the image joins and in a new fork, where there is one thread.
uint64_t g_region_inode;
uint64_t g_first_network;
bool g_in_other_pid_namespace;
bool g_fork_was_refused;
// Guarded by the loader's lock.
uint64_t g_system_libraries;
uint64_t g_mount_namespace;

long open_socket() { return sys(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

// Gives `value` where the kernel does not have the option.
template <class Value>
Value socket_option(int socket, int option, Value value = {}) {
  socklen_t size = sizeof value;
  sys(SYS_getsockopt, socket, SOL_SOCKET, option, &value, &size);
  return value;
}

ucred peer_of(int socket) { return socket_option<ucred>(socket, SO_PEERCRED, {0, ~0U, ~0U}); }

// Identifies the socket's network namespace. It is 0 before Linux 5.14.
uint64_t network_of(int socket) { return socket_option<uint64_t>(socket, shared::kNetnsCookie); }

uint64_t inode_of(int descriptor) {
  struct stat status {};
  sys(SYS_fstat, descriptor, &status);
  return status.st_ino;
}

// Once the collector is gone anyone may take its name, and must not be handed our stacks. In a user
// namespace the collector's uid reads as ours, or as nobody's, as a stranger's does. Then its pidfd tells, or
// its pid where that is visible. In another network namespace the sockets were made by a process like us.
bool is_collector(int socket) {
  constexpr uid_t kUnmapped = 65534;
  const ucred peer = peer_of(socket);
  const shared::Session& session = g_process.session;
  if (peer.uid == session.collector_uid) return true;
  if (peer.uid == sys(SYS_geteuid) && (peer.uid != kUnmapped || network_of(socket) != session.network))
    return true;
  if (session.collector_inode == 0) return static_cast<uint64_t>(peer.pid) == session.collector_pid;
  constexpr int kPeerPidfd = 77;  // SO_PEERPIDFD
  const ScopedDescriptor pidfd(socket_option(socket, kPeerPidfd, -1));
  return pidfd && inode_of(pidfd.get()) == session.collector_inode;
}

// Gives a descriptor or -errno.
long connect_to_collector(MessageType type) {
  const long socket = open_socket();
  if (socket < 0) return socket;
  const shared::SocketAddress address(g_process.session, type);
  long result = sys(SYS_connect, socket, &address, sizeof address);
  if (result == 0 && !is_collector(static_cast<int>(socket))) result = -EACCES;
  if (result == 0) return socket;
  sys(SYS_close, socket);
  return result;
}

bool is_refusal(long result) { return result == -ECONNREFUSED || result == -EACCES; }

long send_on(int socket, MessageType type, std::initializer_list<int> descriptors) {
  const shared::Session& session = g_process.session;
  shared::Message message = {
      shared::kProtocolVersion, type,          {session.secret[0], session.secret[1]}, g_process.geometry,
      g_process.number,         g_region_inode};
  iovec body = {&message, sizeof message};
  alignas(cmsghdr) char control[CMSG_SPACE(shared::kMaxDescriptors * sizeof(int))] = {};
  msghdr header = {};
  header.msg_iov = &body;
  header.msg_iovlen = 1;
  if (descriptors.size() != 0) {
    header.msg_control = control;
    header.msg_controllen = CMSG_SPACE(descriptors.size() * sizeof(int));
    auto* rights = reinterpret_cast<cmsghdr*>(control);
    rights->cmsg_len = CMSG_LEN(descriptors.size() * sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    auto* next = reinterpret_cast<int*>(control + CMSG_LEN(0));
    for (const int descriptor : descriptors) *next++ = descriptor;
  }
  const long sent = sys(SYS_sendmsg, socket, &header, MSG_NOSIGNAL);
  return sent < 0 ? sent : 0;
}

bool listen_for(MessageType type, const ScopedDescriptor& socket) {
  const shared::SocketAddress address(g_process.session, type);
  return sys(SYS_bind, socket.get(), &address, sizeof address) == 0 &&
         sys(SYS_listen, socket.get(), shared::backlog_for(type)) == 0;
}

}  // namespace

long send_message(MessageType type, int descriptor) {
  const ScopedDescriptor socket(connect_to_collector(type));
  if (!socket) return socket.get();
  if (type == MessageType::hello) {
    g_region_inode = inode_of(descriptor);
    g_first_network = network_of(socket.get());
    g_in_other_pid_namespace =
        static_cast<uint64_t>(peer_of(socket.get()).pid) != g_process.session.collector_pid;
  }
  return descriptor >= 0 ? send_on(socket.get(), type, {descriptor}) : send_on(socket.get(), type, {});
}

long send_file_message(int file, int folder, int system_debug) {
  const ScopedDescriptor socket(connect_to_collector(MessageType::file));
  if (!socket) return socket.get();
  if (folder < 0) return send_on(socket.get(), MessageType::file, {file});
  if (system_debug < 0) return send_on(socket.get(), MessageType::file, {file, folder});
  return send_on(socket.get(), MessageType::file, {file, folder, system_debug});
}

void introduce_fork(int parent_pid) {
  // A process whose parent is outside its pid namespace is told that it has none.
  if (parent_pid == 0) g_in_other_pid_namespace = true;
  if (g_in_other_pid_namespace) g_fork_was_refused = is_refusal(send_message(MessageType::fork));
}

// A trial connection would cost every exec and wake the collector, so it is made only where there is doubt.
bool can_reach_collector() {
  if (!g_fork_was_refused) {
    const ScopedDescriptor socket(open_socket());
    if (!socket || network_of(socket.get()) == g_first_network) return true;
  }
  return !is_refusal(ScopedDescriptor(connect_to_collector(MessageType::hello)).get());
}

bool shares_system_libraries() {
  if (g_system_libraries == 0) {
    struct stat status {};
    sys(SYS_newfstatat, AT_FDCWD, shared::kSystemLibraries, &status, 0);
    g_system_libraries = shared::identity_of(status.st_dev, status.st_ino);
  }
  return g_system_libraries == g_process.session.system_libraries;
}

bool shares_mounts() {
  if (g_mount_namespace == 0) {
    struct stat status {};
    sys(SYS_newfstatat, AT_FDCWD, shared::kOwnMountNamespace, &status, 0);
    g_mount_namespace = status.st_ino;
  }
  return g_mount_namespace == g_process.session.mount_namespace && shares_system_libraries();
}

NetworkMove::NetworkMove(bool wanted)
    : connection_(wanted && is_active() && !g_process.has_untried_filters
                      ? connect_to_collector(MessageType::network)
                      : -1) {}

void NetworkMove::arrive() const {
  if (!connection_) return;
  const ScopedDescriptor processes(open_socket());
  const ScopedDescriptor files(open_socket());
  if (listen_for(MessageType::hello, processes) && listen_for(MessageType::file, files)) {
    send_on(connection_.get(), MessageType::network, {processes.get(), files.get()});
  } else {
    send_on(connection_.get(), MessageType::network, {});
  }
}

void NetworkMove::arrive_and_close() const {
  arrive();
  if (connection_) sys(SYS_close, connection_.get());
}

}  // namespace prof
