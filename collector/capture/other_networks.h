#pragma once

#include <sys/types.h>

#include <cstdint>
#include <list>
#include <set>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof::capture {

// The listening sockets of one network namespace.
struct ListeningSockets {
  Descriptor processes;
  Descriptor files;
};

// The sockets that programs have opened for us in other network namespaces. A socket keeps its namespace and
// that one's devices alive, so it is closed soon after the last thread has left.
class OtherNetworks {
 public:
  struct Network {
    ListeningSockets sockets;
    ino_t id = 0;      // the inode of its /proc/PID/net/unix, once known
    pid_t member = 0;  // a thread that was last seen in it
    int misses = 0;    // searches in a row that found none
  };

  // Adding one leaves iterators valid.
  const std::list<Network>& all() const { return networks_; }

  // A thread or child of this process has entered a namespace. Without sockets, that one had them already.
  void note_entry(pid_t pid, ListeningSockets sockets);

  // Read the sockets between these two, so that a thread which enters meanwhile is heard of.
  void find_members(int64_t now_ns);
  void close_deserted();

 private:
  std::vector<pid_t> list_candidates();
  void search(std::vector<Network*> lost);

  std::list<Network> networks_;
  std::set<pid_t> entrants_;  // the processes whose threads may differ in namespace
  int64_t next_search_ns_ = 0;
};

}  // namespace prof::capture
