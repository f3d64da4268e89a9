#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "collector/base/process_maps.h"
#include "collector/unwinding/address_space.h"

namespace prof::recording {

// A process's executable mappings through recent time. An unload is reported when it happens, but a load only
// some time after, so a load holds from the last unload of its addresses.
class MappingHistory {
 public:
  explicit MappingHistory(unwinding::AddressSpace first = {}) {
    epochs_.push_back({.space = std::move(first)});
  }

  void load(const unwinding::CodeMapping& mapping);
  void unload(int64_t time_ns, RuntimeAddress start, RuntimeAddress end);
  // Nothing reports that generated code is unmapped. Once most of it is no longer among the `present`
  // mappings, which are in address order, that part is unloaded.
  void drop_vanished_code(int64_t time_ns, std::span<const MapsEntry> present);

  // Valid until the next change.
  const unwinding::AddressSpace& at(int64_t time_ns) const;
  const unwinding::AddressSpace& latest() const { return epochs_.back().space; }
  bool unloaded_since(int64_t time_ns, RuntimeAddress start, RuntimeAddress end) const;

  // Earlier times get the mappings of `time_ns` from now on.
  void forget_before(int64_t time_ns);

 private:
  // From one unload to the next.
  struct Epoch {
    int64_t from_ns = 0;
    RuntimeAddress unloaded_start;
    RuntimeAddress unloaded_end;
    unwinding::AddressSpace space;

    bool began_by_unloading(RuntimeAddress start, RuntimeAddress end) const {
      return start < unloaded_end && unloaded_start < end;
    }
  };

  void begin(Epoch epoch);

  std::deque<Epoch> epochs_;  // never empty
};

}  // namespace prof::recording
