#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/capture/free_reader.h"
#include "preload/shared/region.h"

namespace prof::capture {

// The collector's view of one program image's shared memory. No access through it can fault.
class SharedRegion {
 public:
  // Nothing unless the geometry is within the limits, and `file` is a memfd of that size that cannot shrink.
  static std::optional<SharedRegion> open(Descriptor file, const shared::RegionGeometry& geometry);

  const shared::RegionGeometry& geometry() const { return geometry_; }
  uint64_t inode() const { return inode_; }
  shared::RegionHeader& header() const { return *reinterpret_cast<shared::RegionHeader*>(control_.get()); }
  shared::ThreadSlot& slot(uint32_t index) const { return shared::slots_of(&header())[index]; }

  // Null unless the heap is recorded.
  const std::shared_ptr<FreeReader>& frees() const { return frees_; }

  // Calls visit(index) for each claimed slot that has not been passed to `know` since it was last freed.
  template <class Visit>
  void for_each_unknown_slot(Visit visit) {
    for (uint32_t word = 0; word < geometry_.slot_count / 64; ++word) {
      const uint64_t used = header().used[word].load(std::memory_order_relaxed);
      // Threads take the lowest free slot, so nothing lies beyond a word that has never been used.
      if (used == 0 && word >= words_used_) return;
      words_used_ = std::max(words_used_, word + 1);
      uint64_t bits = used & ~known_[word];
      for (; bits != 0; bits &= bits - 1) visit(word * 64 + static_cast<uint32_t>(std::countr_zero(bits)));
    }
  }
  void know(uint32_t index) { known_[index / 64] |= uint64_t{1} << index % 64; }

  // The slot's event ring, then its sample ring. Null on failure.
  SharedMapping map_rings(uint32_t index) const;

  // Replaces the slot's outline, with no words if they cannot be written. `generation` is not 0.
  void publish_outline(uint32_t index, uint32_t generation, std::span<const shared::OutlineWord> words) const;

  // Gives the index under which the handlers walk with this layout, or nothing if there are too many.
  std::optional<uint32_t> publish_interpreter(const shared::InterpreterLayout& layout);

  // Lets another thread claim the slot. `release_memory` also gives the rings' pages back to the system.
  void free_slot(uint32_t index, bool release_memory);

  // Whether any process still maps the region, and so may write more. Nothing if that cannot be told.
  std::optional<bool> in_use() const;

  void ask_of_timers(shared::Sampling sampling) const {
    header().sampling.store(sampling, std::memory_order_relaxed);
  }
  void ask_to_shed(uint32_t shedding) const { header().shedding.store(shedding, std::memory_order_relaxed); }
  void beat(int64_t now_ns) const { header().heartbeat_ns.store(now_ns, std::memory_order_relaxed); }
  void announce_complete_file(std::string_view failure) const;

 private:
  SharedRegion() = default;

  Descriptor file_;
  shared::RegionGeometry geometry_{};
  uint64_t inode_ = 0;
  bool tracks_mappers_ = false;
  SharedMapping control_;
  std::shared_ptr<FreeReader> frees_;
  std::vector<shared::InterpreterLayout> interpreters_;  // as published
  uint32_t words_used_ = 0;
  uint64_t known_[shared::kMaxSlots / 64] = {};
};

}  // namespace prof::capture
