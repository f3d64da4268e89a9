#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::inline profile {

// What a profile says beside its code and its samples.
struct Activity {
  Summary summary;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Span> spans;
  std::vector<ResidentMemory> resident;
};

// Makes one run of the segments of one recording. A process or thread that goes on from one segment to
// the next becomes one row.
class SegmentJoiner {
 public:
  struct Place {
    int64_t start_ns = 0;
    std::vector<ThreadId> threads;  // the joined id of each
  };

  // Segments must come in the order of their starts, and the longer first. Gives nothing for one that only
  // repeats earlier ones. Throws Error for one that overlaps them in part, since its counts cannot be split.
  std::optional<Place> add(Activity segment, const std::string& name);
  Activity finish();

 private:
  bool is_repeat(const std::vector<Stretch>& stretches, const std::string& name) const;
  void add_summary(Summary summary);
  template <class Row, class Key>
  uint32_t take_continued(const Row& row, std::multimap<Key, uint32_t>& namesakes, const Key& key,
                          const std::vector<Row>& joined, int64_t start_ns) const;
  std::vector<ProcessId> add_processes(std::vector<Process> processes, int64_t start_ns);
  std::vector<ThreadId> add_threads(std::vector<Thread> threads, const std::vector<ProcessId>& process_ids,
                                    int64_t start_ns);

  Activity joined_;
  std::vector<std::pair<Stretch, std::string>> covered_;  // with the segment's name
  int64_t wall_ns_ = 0;                                   // of the segments that have waiting time
  bool lacks_wall_ = false;
  std::map<std::string, size_t> warning_counts_;  // by their text without digits
  size_t dropped_warnings_ = 0;

  int64_t rows_complete_ns_ = 0;  // whatever was alive at the end of the last segment has a row up to here
  // By pid, path and arguments.
  std::multimap<std::tuple<int32_t, std::string, std::vector<std::string>>, ProcessId> process_ids_;
  std::multimap<std::pair<ProcessId, int32_t>, ThreadId> thread_ids_;
};

}  // namespace prof::inline profile
