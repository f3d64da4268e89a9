#include "collector/recording/waiting/dump_channel.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <optional>

#include "collector/base/error.h"
#include "collector/base/proc.h"
#include "collector/base/process_maps.h"
#include "preload/shared/session.h"

namespace prof::recording {
namespace {

// Draining stops while a dump is sent, so a reader that stalls is soon dropped.
constexpr timeval kDumpSendTimeout{0, 250'000};
// Symbolizing the frames of a very large binary can take this long.
constexpr timeval kDumpAnswerTimeout{60, 0};
// Ends a dump, so that the reader can tell a whole one from one that was cut.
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

std::string read_file_of(pid_t pid, const char* name) {
  const std::optional<std::string> text = read_proc_file(fmt::format("/proc/{}/{}", pid, name));
  if (!text && errno == ENOENT) throw Error(fmt::format("there is no process {}", pid));
  if (!text && errno != ESRCH) throw system_error(fmt::format("cannot look into process {}", pid));
  return text.value_or("");
}

// The 16 hex digits after `prefix`.
std::optional<uint64_t> session_name_in(std::string_view text, std::string_view prefix) {
  constexpr size_t kDigits = 16;
  if (!text.starts_with(prefix) || text.size() < prefix.size() + kDigits) return std::nullopt;
  const char* digits = text.data() + prefix.size();
  uint64_t name = 0;
  if (std::from_chars(digits, digits + kDigits, name, 16).ptr != digits + kDigits) return std::nullopt;
  return name;
}

// Recorded processes and their collector map a region. A program that cannot be profiled has only the
// variable.
uint64_t session_name_of(pid_t pid) {
  const auto has_file = [](const MapsEntry& entry) { return !entry.path.empty(); };
  for (const MapsEntry& entry : parse_maps(read_file_of(pid, "maps"), has_file)) {
    if (const auto name = session_name_in(entry.path, "/memfd:prof-")) return *name;
  }
  const std::string environment = read_file_of(pid, "environ");
  const std::string prefix = fmt::format("{}=", shared::kSessionVariable);
  for (std::string_view rest = environment; !rest.empty();) {
    if (const auto name = session_name_in(take_field(rest, '\0'), prefix)) return *name;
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

}  // namespace prof::recording
