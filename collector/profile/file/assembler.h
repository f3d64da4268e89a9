#pragma once

#include "collector/profile/file/chunk.h"
#include "collector/profile/file/thread_totals.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

// What turns a sample of the file into one of the assembled profile.
struct SampleRepair {
  std::vector<uint32_t> metrics;  // kNone for one that is left out
  ThreadId unknown_thread = kNone;
  StackId unknown_stack = kNone;
  size_t threads = 0;  // the sizes of the tables
  size_t stacks = 0;
  size_t label_sets = 0;

  // Gives those that are kept, or nothing if one cannot be of those that were assembled.
  std::optional<std::span<Sample>> apply(std::span<Sample> samples) const;
};

// What the profile's `samples` are: see StreamedProfile.
enum class KeptSamples : uint8_t { all, totals };

// Puts chunks together into a profile whose every id is in range.
class ProfileAssembler {
 public:
  ProfileAssembler(MemoryBudget& budget, KeptSamples kept) : budget_(budget), kept_(kept) {}

  // Throws Error, and adds nothing but placeholders, if the chunk does not fit those before it.
  void add(Chunk chunk);

  // Throws Error if the profile is too large to work with.
  Profile finish();
  // After finish().
  const SampleRepair& repair() const { return repair_; }

 private:
  void check_stacks_and_weights(const Chunk& chunk);
  void make_room_for_ids(const Chunk& chunk);
  template <class Row>
  void make_room(std::vector<Row>& table, uint32_t id);
  void skip_unknown_metrics();
  void supply_missing_rows();

  MemoryBudget& budget_;
  KeptSamples kept_;
  ThreadTotals totals_;
  SampleRepair repair_;
  Profile profile_{.metrics = {}};
  int64_t total_value_ = 0;
};

}  // namespace prof::inline profile
