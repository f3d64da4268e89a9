#include "collector/capture/other_networks.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "collector/base/clock.h"
#include "collector/base/proc.h"
#include "collector/capture/thread_status.h"

namespace prof::capture {
namespace {

// One search can miss a process that forks and exits meanwhile.
constexpr int kMissesToClose = 2;
constexpr int64_t kSearchSpacingNs = 50 * kMillisecondNs;
constexpr int64_t kElapsedPerSearchNs = 100;
// Two each, so that they take at most an eighth of ours.
constexpr size_t kDescriptorsForEachNetwork = 16;

// Unlike /proc/PID/ns/net, this can be seen whoever owns the process.
std::string socket_table_of(pid_t tid) { return fmt::format("/proc/{}/net/unix", tid); }

ino_t inode_at(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

bool lists_socket(const std::string& table, const Descriptor& socket) {
  struct stat status {};
  fstat(socket.get(), &status);
  return table.find(fmt::format(" {} @prof-", status.st_ino)) != std::string::npos;
}

}  // namespace

void OtherNetworks::note_entry(pid_t pid, ListeningSockets sockets) {
  if (!sockets.processes) {
    for (Network& network : networks_) network.misses = std::min(network.misses, kMissesToClose - 1);
  } else if (networks_.size() < descriptor_limit() / kDescriptorsForEachNetwork) {
    networks_.push_back({std::move(sockets)});
  }
  if (!networks_.empty()) entrants_.insert(pid);
}

void OtherNetworks::find_members(int64_t now_ns) {
  if (networks_.empty() || now_ns < next_search_ns_) return;
  const int64_t began_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  std::vector<Network*> lost;
  for (Network& network : networks_) {
    if (network.id == 0 || inode_at(socket_table_of(network.member)) != network.id) lost.push_back(&network);
  }
  if (!lost.empty()) search(std::move(lost));
  const int64_t cost_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
  next_search_ns_ = now_ns + std::max(kSearchSpacingNs, cost_ns * kElapsedPerSearchNs);
}

std::vector<pid_t> OtherNetworks::list_candidates() {
  std::vector<pid_t> tids = list_proc_folder("/proc");
  std::erase_if(entrants_, [&](pid_t pid) {
    const std::vector<pid_t> threads = list_threads(pid);
    tids.insert(tids.end(), threads.begin(), threads.end());
    return threads.empty();
  });
  return tids;
}

void OtherNetworks::search(std::vector<Network*> lost) {
  const ino_t own = inode_at("/proc/self/net/unix");
  if (own == 0) return;  // we cannot tell, so the sockets stay
  std::set<ino_t> seen{0, own};
  for (const pid_t tid : list_candidates()) {
    const std::string path = socket_table_of(tid);
    const ino_t id = inode_at(path);
    if (seen.contains(id)) continue;
    std::optional<std::string> table;
    std::erase_if(lost, [&](Network* network) {
      if (network->id == 0 && !table) table = read_proc_file(path).value_or("");
      if (network->id == 0 ? !lists_socket(*table, network->sockets.processes) : network->id != id)
        return false;
      network->member = tid;
      network->misses = 0;
      // The thread may have moved between the two looks.
      if (inode_at(path) == id) network->id = id;
      return true;
    });
    if (!table || !table->empty()) seen.insert(id);
  }
  for (Network* network : lost) {
    network->member = 0;
    ++network->misses;
  }
}

void OtherNetworks::close_deserted() {
  networks_.remove_if([](const Network& network) { return network.misses >= kMissesToClose; });
}

}  // namespace prof::capture
