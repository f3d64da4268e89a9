#include "collector/recording/control/protocol.h"

#include <fmt/format.h>

namespace prof::recording {

ControlAddress::ControlAddress(uint64_t session_name) {
  fmt::format("prof-{:016x}-control", session_name).copy(address.sun_path + 1, sizeof address.sun_path - 1);
}

std::optional<uid_t> uid_of_peer(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid;
}

}  // namespace prof::recording
