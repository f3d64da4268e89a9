#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/capture/other_networks.h"
#include "preload/shared/session.h"

namespace prof::capture {

// A message that carried the right secret and version.
struct Delivery {
  shared::Message message{};
  pid_t pid = 0;  // the sender's, from SO_PEERCRED, in our namespaces
  uid_t uid = 0;
  Descriptor descriptor;
  Descriptor folder;  // this and the next come only with a file
  Descriptor system_debug;
};

// The sockets through which processes join and send their files. It never blocks.
class Listener {
 public:
  // Chooses a name and a secret, and listens. Throws Error.
  Listener();

  // Without the timer's interval and the flags, which are the caller's to fill in.
  const shared::Session& session() const { return session_; }
  // Readable when a process has connected, or has sent its message late.
  const Descriptor& connections() const { return connections_; }

  // Everything that was sent before the call.
  std::vector<Delivery> receive();

  // Closes the sockets, so that no more processes can join.
  void close();

  uint64_t refused() const { return refused_; }
  uint64_t overflows() const { return overflows_; }
  uint64_t of_other_version() const { return of_other_version_; }

 private:
  struct Connection {
    Descriptor socket;
    pid_t pid = 0;
    uid_t uid = 0;
  };

  void wake_for(const Descriptor& socket) const;
  void adopt_sockets(pid_t sender, ListeningSockets sockets);
  void accept_all(const ListeningSockets& sockets, std::vector<Delivery>& deliveries);
  // Gives the number of connections that were waiting.
  int accept_all(const Descriptor& socket, std::vector<Delivery>& deliveries);
  // False if the peer has sent nothing yet.
  bool read_message(const Connection& connection, std::vector<Delivery>& deliveries);
  void read_silent_connections(std::vector<Delivery>& deliveries);
  void keep_silent_connection(Connection connection);

  shared::Session session_{};
  ListeningSockets sockets_;
  OtherNetworks other_networks_;
  Descriptor connections_;         // an epoll of the sockets for processes, and of silent_
  std::deque<Connection> silent_;  // oldest first
  uint64_t refused_ = 0;
  uint64_t overflows_ = 0;
  uint64_t of_other_version_ = 0;
};

}  // namespace prof::capture
