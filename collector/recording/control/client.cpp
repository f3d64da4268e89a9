#include "collector/recording/control/client.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <charconv>

#include "collector/base/error.h"
#include "collector/base/proc.h"
#include "collector/base/process_maps.h"
#include "collector/recording/control/protocol.h"
#include "preload/shared/session.h"

namespace prof::recording {
namespace {

// Symbolizing the frames of a very large binary, for a dump, can take this long.
constexpr timeval kAnswerTimeout{60, 0};
constexpr size_t kMostMessageBytes = 4096;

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

void set_timeouts(const Descriptor& connection, timeval timeout) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
}

Descriptor send_request(uint64_t session_name, const ControlRequest& request) {
  const ControlAddress address(session_name);
  Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  set_timeouts(connection, kAnswerTimeout);
  if (connect(connection.get(), address.get(), sizeof address) != 0) {
    if (errno != ECONNREFUSED) throw system_error("cannot reach the collector");
    throw Error("cannot reach the collector: it has ended, or is in another network namespace");
  }
  if (geteuid() != 0 && uid_of_peer(connection) != geteuid())
    throw Error("the process is recorded by another user");
  // A collector that refuses may have hung up already. Its answer says why.
  send(connection.get(), &request, sizeof request, MSG_NOSIGNAL);
  return connection;
}

void receive(const Descriptor& connection, std::span<char> buffer) {
  while (!buffer.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(connection.get(), buffer.data(), buffer.size()));
    if (size < 0 && errno == EAGAIN) throw Error("the collector did not answer");
    if (size <= 0) throw Error("the collector has gone");
    buffer = buffer.subspan(static_cast<size_t>(size));
  }
}

// Copies data up to the next frame of another kind.
ReplyKind copy_data(const Descriptor& connection, Output& out) {
  std::array<char, 16384> piece{};
  for (;;) {
    ReplyHeader header{};
    receive(connection, {reinterpret_cast<char*>(&header), sizeof header});
    // Once the collector has answered, an idle recording may be silent for any time.
    set_timeouts(connection, {});
    if (header.kind == ReplyKind::error) {
      std::string message(std::min<size_t>(header.size, kMostMessageBytes), '\0');
      receive(connection, message);
      throw Error(message);
    }
    if (header.kind != ReplyKind::data) return header.kind;
    while (const size_t size = std::min<size_t>(header.size, piece.size())) {
      receive(connection, {piece.data(), size});
      out.write({piece.data(), size});
      header.size -= static_cast<uint32_t>(size);
    }
  }
}

}  // namespace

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
  throw Error(fmt::format(
      "process {} is not being recorded; start it under `prof record`, or with PROF_IDLE=1 and the preload",
      pid));
}

std::string request_dump(uint64_t session_name) {
  StringOutput text;
  copy_data(send_request(session_name, {.flags = ControlRequest::kDump}), text);
  return text.text();
}

SegmentStream::SegmentStream(uint64_t session_name, const SegmentRequest& request)
    : connection_(send_request(session_name, {.flags = (request.wall ? ControlRequest::kWall : 0U) |
                                                       (request.wakes ? ControlRequest::kWakes : 0U),
                                              .past_ns = request.past.count(),
                                              .length_ns = request.length.count(),
                                              .period_ns = request.period.count()})) {}

bool SegmentStream::copy_next(Output& out) {
  has_ended_ = has_ended_ || copy_data(connection_, out) != ReplyKind::end_of_segment;
  return !has_ended_;
}

void SegmentStream::stop() const { shutdown(connection_.get(), SHUT_WR); }

}  // namespace prof::recording
