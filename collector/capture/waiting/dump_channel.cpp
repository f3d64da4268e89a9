#include "collector/capture/waiting/dump_channel.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <optional>

#include "collector/base/error.h"
#include "preload/shared/session.h"

namespace prof {
namespace {

// Draining stops while a dump is sent, so a reader that stalls is soon dropped.
constexpr timeval kDumpSendTimeout{0, 250'000};
// Naming the frames of a very large binary can take this long.
constexpr timeval kDumpAnswerTimeout{60, 0};
// Tells a whole dump from one that was cut.
constexpr char kEndOfDump = '\0';

struct DumpAddress {
  sockaddr_un address{.sun_family = AF_UNIX};

  explicit DumpAddress(uint64_t session_name) {
    fmt::format("prof-{:016x}-dump", session_name).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

std::optional<uid_t> uid_of_peer(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid;
}

void send_dump(const Descriptor& connection, std::string_view text) {
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &kDumpSendTimeout, sizeof kDumpSendTimeout);
  send(connection.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

// The 16 digits after `prefix` in the first entry of a file in /proc/PID that has it.
std::optional<uint64_t> find_session_name(pid_t pid, const char* file, char separator,
                                          const std::string& prefix) {
  constexpr size_t kDigits = 16;
  std::ifstream entries(fmt::format("/proc/{}/{}", pid, file));
  if (!entries && errno == ENOENT) throw Error(fmt::format("there is no process {}", pid));
  if (!entries && errno != ESRCH) throw system_error(fmt::format("cannot look into process {}", pid));
  for (std::string entry; std::getline(entries, entry, separator);) {
    const size_t at = entry.find(prefix);
    if (at == std::string::npos || entry.size() < at + prefix.size() + kDigits) continue;
    const char* digits = entry.data() + at + prefix.size();
    uint64_t name = 0;
    if (std::from_chars(digits, digits + kDigits, name, 16).ptr == digits + kDigits) return name;
  }
  return std::nullopt;
}

// Recorded processes and their collector map a region. A program that cannot be profiled has only the
// variable.
uint64_t session_name_of(pid_t pid) {
  if (const auto name = find_session_name(pid, "maps", '\n', "/memfd:prof-")) return *name;
  if (const auto name =
          find_session_name(pid, "environ", '\0', std::string(shared::kSessionVariable) + "=")) {
    return *name;
  }
  throw Error(fmt::format("process {} is not being recorded; start it under `prof record`", pid));
}

}  // namespace

DumpListener::DumpListener(uint64_t session_name)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  constexpr int kBacklog = 8;
  const DumpAddress address(session_name);
  if (bind(socket_.get(), address.get(), sizeof address) != 0 || listen(socket_.get(), kBacklog) != 0)
    socket_.reset();
}

void DumpListener::serve(const std::function<std::string()>& make_dump) {
  const Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  const std::optional<uid_t> peer = uid_of_peer(connection);
  if (peer == geteuid() || peer == 0U) send_dump(connection, make_dump() + kEndOfDump);
}

std::string request_dump(pid_t pid) {
  const DumpAddress address(session_name_of(pid));
  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(connection.get(), SOL_SOCKET, option, &kDumpAnswerTimeout, sizeof kDumpAnswerTimeout);
  }
  if (connect(connection.get(), address.get(), sizeof address) != 0) {
    throw system_error(fmt::format("cannot reach the collector of process {}", pid));
  }
  if (geteuid() != 0 && uid_of_peer(connection) != geteuid()) {
    throw Error(fmt::format("process {} is recorded by another user", pid));
  }
  std::string text;
  std::array<char, 16384> piece{};
  while (!text.ends_with(kEndOfDump)) {
    const ssize_t size = read(connection.get(), piece.data(), piece.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) throw Error(fmt::format("the collector of process {} did not answer", pid));
    text.append(piece.data(), static_cast<size_t>(size));
  }
  text.pop_back();
  return text;
}

}  // namespace prof
