#pragma once

#include "collector/profile/file/chunk.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

// Puts chunks together into a profile whose every id is in range.
class ProfileAssembler {
 public:
  explicit ProfileAssembler(MemoryBudget& budget) : budget_(budget) {}

  // Throws Error, and adds nothing but placeholders, if the chunk does not fit those before it.
  void add(Chunk chunk);

  // Throws Error if the profile is too large to work with.
  Profile finish();

 private:
  void check_stacks_and_weights(const Chunk& chunk);
  void make_room_for_ids(const Chunk& chunk);
  template <class Row>
  void make_room(std::vector<Row>& table, uint32_t id);
  void supply_missing_rows();

  MemoryBudget& budget_;
  Profile profile_{.metrics = {}};
  int64_t total_value_ = 0;
};

}  // namespace prof::inline profile
