#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/recording/output/batch.h"

namespace prof::recording {

struct SegmentStart {
  int64_t time_ns = 0;  // since the start of the recording
  int64_t unix_ns = 0;
  bool wall = false;  // without it, waiting time is left out
};

// Makes the chunks of one self-contained profile from the batches of consecutive generations. It has ids,
// times and a summary of its own.
class Segment {
 public:
  explicit Segment(SegmentStart start) : start_(start) {}

  void add(const Batch& batch);
  // The symbolizer has sent its last rows of the generation.
  void end_generation(Generation generation, const std::vector<std::string>& name_warnings);

  // What has been added since the last call.
  Chunk take();
  bool has_news() const { return has_news_; }
  size_t backlog_rows() const {
    return pending_.samples.size() + pending_.heap.size() + pending_.stacks.size();
  }
  const SegmentStart& start() const { return start_; }

 private:
  // For ids that outlast a generation. Gives them new ones, in the order first seen.
  class LastingIds {
   public:
    uint32_t operator()(uint32_t id);
    uint32_t find(uint32_t id);
    size_t recent_count() const { return recent_.size(); }
    // Forgets those that have not been asked for since the call before, unless none has.
    void age() {
      if (!recent_.empty()) older_ = std::exchange(recent_, {});
    }

   private:
    std::unordered_map<uint32_t, uint32_t> recent_;
    std::unordered_map<uint32_t, uint32_t> older_;
    uint32_t count_ = 0;
  };

  // The segment's id for each of a generation's.
  struct GenerationIds {
    StackId first_stack = kNone;
    std::vector<uint32_t> functions;
    std::vector<uint32_t> locations;
    std::vector<uint32_t> label_sets;
  };

  void add_names(const Chunk& rows, GenerationIds& ids);
  void add_activity(const Chunk& rows, GenerationIds& ids);
  void add_totals(const Batch& batch);
  int64_t own_time(int64_t time_ns) const { return std::max<int64_t>(time_ns - start_.time_ns, 0); }

  SegmentStart start_;
  Chunk pending_;
  bool has_news_ = false;

  std::map<Generation, GenerationIds> generations_;
  LastingIds modules_;
  LastingIds processes_;
  LastingIds threads_;
  uint32_t function_count_ = 0;
  uint32_t location_count_ = 0;
  uint32_t label_set_count_ = 0;

  Generation counted_generation_ = 0;
  Totals earlier_totals_;  // of the generations before that one
  Totals totals_;
  int64_t end_ns_ = 0;
  std::vector<std::string> name_warnings_;
  std::vector<std::string> command_;  // as last written
  bool summary_changed_ = false;
  bool has_metrics_ = false;
};

}  // namespace prof::recording
