#include "preload/process/connection.h"

#include <sys/socket.h>

#include <cerrno>

#include "preload/handler/state.h"
#include "preload/process/resources.h"

namespace prof {
namespace {

// Once the collector is gone anyone may take its name, and must not be handed our stacks. In a user
// namespace the collector's uid reads as ours, or as nobody's; its pid still tells, where that is visible.
bool is_collector(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (sys(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) return false;
  const shared::Session& session = g_process.session;
  return peer.uid == session.collector_uid || peer.uid == sys(SYS_geteuid) ||
         static_cast<uint64_t>(peer.pid) == session.collector_pid;
}

}  // namespace

long send_message(shared::MessageType type, int descriptor) {
  const ScopedDescriptor socket(sys(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return socket.get();
  const shared::Session& session = g_process.session;
  const shared::SocketAddress address(session, type);
  if (const long result = sys(SYS_connect, socket.get(), &address, sizeof address); result < 0) return result;
  if (!is_collector(socket.get())) return -EACCES;

  shared::Message message = {shared::kProtocolVersion,
                             type,
                             {session.secret[0], session.secret[1]},
                             g_process.geometry,
                             g_process.pid};
  iovec body = {&message, sizeof message};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {};
  msghdr header = {.msg_iov = &body, .msg_iovlen = 1};
  if (descriptor >= 0) {
    header.msg_control = control;
    header.msg_controllen = sizeof control;
    auto* rights = reinterpret_cast<cmsghdr*>(control);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    __builtin_memcpy(control + CMSG_LEN(0), &descriptor, sizeof descriptor);
  }
  const long sent = sys(SYS_sendmsg, socket.get(), &header, MSG_NOSIGNAL);
  return sent < 0 ? sent : 0;
}

}  // namespace prof
