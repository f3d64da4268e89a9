#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "collector/profile/row_hashes.h"
#include "collector/profile/segment_joiner.h"
#include "collector/profile/stack_table.h"

namespace prof::inline profile {

// How runs are laid out. The segments of one recording are always one run, and keep their places in it.
enum class MergeKind : uint8_t {
  repeats,  // runs of the same job: they follow each other in time, and diff and check take their mean
  shards,   // parts of one job: they start together, and count as one run
  dated,    // repeats that keep their dates, with the time between them
};

// What becomes of runs of which only some have waiting time, or only some the heap.
enum class MixedOptions : uint8_t { refused, told };

// Where the rows of a profile went in a merged one.
struct Placement {
  int64_t start_ns = 0;
  std::vector<ThreadId> threads;
  std::vector<StackId> stacks;
  std::vector<LabelSetId> label_sets;
  std::vector<uint32_t> metrics;

  void move(Sample& sample) const;
  void move(HeapChange& change) const;
};

// Joins profiles into one. Code and stacks are shared; the processes and threads of different runs stay
// apart.
class ProfileMerger {
 public:
  explicit ProfileMerger(MergeKind kind, MixedOptions mixed_options = MixedOptions::refused)
      : kind_(kind), mixed_options_(mixed_options) {}

  // `name` is for messages.
  void add(Profile profile, const std::string& name);
  void warn(std::string line) { warnings_.push_back(std::move(line)); }
  // Throws Error for profiles that do not go together.
  Profile finish();

  // After finish(), for each profile in the order added. Nothing for a segment that only repeats others.
  std::vector<std::optional<Placement>> take_placements();
  // After finish(), lines about stretches that were given twice. They are among the warnings too.
  const std::vector<std::string>& repeats() const { return repeats_; }

 private:
  struct Part {
    std::string name;
    Activity activity;
    std::vector<Metric> metrics;
    std::vector<Sample> samples;
    std::vector<HeapChange> heap;
    Placement placement;
    bool is_repeat = false;
  };

  std::vector<ModuleId> add_modules(const Profile& profile);
  std::vector<StackId> add_stacks(Profile& profile);
  std::vector<std::vector<Part*>> parts_by_run();
  void keep_copies_apart();
  Activity join_segments(std::vector<Part*>& parts);
  int64_t add_summary(const Summary& summary, const std::string& name);
  void add_activity(Activity run, int64_t start_ns);
  void add_samples(Part& part);

  MergeKind kind_;
  MixedOptions mixed_options_;
  std::vector<Part> parts_;
  std::vector<std::string> repeats_;
  std::vector<std::string> warnings_;
  Profile merged_;                                        // without the tables below
  Interner<std::pair<std::string, std::string>> builds_;  // the path and build id of each module
  Interner<Metric> metrics_;
  Interner<Function> functions_;
  Interner<Location> locations_;
  StackTable stacks_;
  Interner<LabelSet> label_sets_;
};

}  // namespace prof::inline profile
