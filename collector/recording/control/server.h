#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "collector/base/background_writer.h"
#include "collector/recording/control/client.h"
#include "collector/recording/control/protocol.h"

namespace prof::recording {

// The collector's end of one client's connection. Sending never waits, and any one thread may send at a time.
class ControlClient {
 public:
  explicit ControlClient(Descriptor connection);

  void send(ReplyKind kind, std::string_view bytes = {});
  // It wants no more, or takes no more. One that has long stopped reading is cut off.
  bool has_left() const;
  size_t backlog_bytes() const { return writer_.backlog_bytes(); }

 private:
  friend class ControlServer;

  Descriptor connection_;
  BackgroundWriter writer_;
  bool has_asked_ = false;
  std::atomic<bool> hung_up_ = false;
  std::atomic<bool> is_answered_ = false;  // with an end or an error
};

// Takes requests from the collector's own user and from root. It never waits, until it is closed.
class ControlServer {
 public:
  struct Request {
    std::shared_ptr<ControlClient> client;
    std::optional<SegmentRequest> segments;  // otherwise it asks for a dump
  };

  // If the socket cannot be made, the recording goes on without it.
  explicit ControlServer(uint64_t session_name);

  // Readable when a client has come, asked or left; negative if there is no socket.
  int descriptor() const { return socket_ ? events_.get() : -1; }
  std::vector<Request> take_requests();

  // Refuses further requests, and gives the clients a moment to read what was sent.
  void close();

 private:
  void accept_clients();
  static std::optional<Request> read_request(const std::shared_ptr<ControlClient>& client);

  Descriptor socket_;
  Descriptor events_;  // an epoll
  std::vector<std::shared_ptr<ControlClient>> clients_;
};

}  // namespace prof::recording
