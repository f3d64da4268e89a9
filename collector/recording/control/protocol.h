// A client connects to an abstract socket that is named after the session, and sends one ControlRequest. The
// collector answers with frames. A client that shuts its side down ends its segments.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdint>
#include <optional>

#include "collector/base/descriptor.h"

namespace prof::recording {

struct ControlRequest {
  static constexpr uint32_t kVersion = 1;
  enum Flags : uint32_t { kDump = 1, kWall = 2, kWakes = 4 };

  uint32_t version = kVersion;
  uint32_t flags = 0;
  // As in a SegmentRequest.
  int64_t past_ns = 0;
  int64_t length_ns = 0;
  int64_t period_ns = 0;
};

enum class ReplyKind : uint32_t {
  data,  // of a dump or a segment. The first frame of segments is an empty one, sent at once
  end_of_segment,
  end,
  error,  // with its message; the last frame
};

struct ReplyHeader {
  ReplyKind kind;
  uint32_t size;  // of what follows
};

struct ControlAddress {
  sockaddr_un address{.sun_family = AF_UNIX};

  explicit ControlAddress(uint64_t session_name);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

std::optional<uid_t> uid_of_peer(const Descriptor& connection);

}  // namespace prof::recording
