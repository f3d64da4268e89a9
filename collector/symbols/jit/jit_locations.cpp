#include "collector/symbols/jit/jit_locations.h"

#include <set>

namespace prof {
namespace {

bool have_same_name(const JitSymbol* a, const JitSymbol* b) {
  return a == b || (a != nullptr && b != nullptr && a->name == b->name);
}

bool is_superseded(const JitCode& code, const JitLocations::Sighting& sighting) {
  return !have_same_name(code.find(sighting.address, INT64_MAX), sighting.symbol);
}

}  // namespace

void JitLocations::add(const JitCode& code, Sighting sighting, Changes& changes) {
  sighting.symbol = code.find(sighting.address, sighting.time_ns);
  changes.named.push_back(sighting);
  if (is_superseded(code, sighting)) {
    changes.retired.push_back(sighting);
  } else {
    current_[sighting.address] = sighting;
  }
}

void JitLocations::update(const JitCode& code, Changes& changes) {
  // Merged first, so that a location is looked at once however many new symbols cover it.
  std::set<std::pair<uint64_t, uint64_t>> ranges;
  for (; symbols_seen_ < code.size(); ++symbols_seen_) {
    const JitSymbol& symbol = code[symbols_seen_];
    const auto first = current_.lower_bound(symbol.start);
    const uint64_t end = symbol.start + symbol.size;
    if (first != current_.end() && first->first < end) ranges.emplace(first->first, end);
  }
  uint64_t done = 0;
  for (const auto& [start, end] : ranges) {
    for (auto at = current_.lower_bound(std::max(start, done)); at != current_.end() && at->first < end;) {
      Sighting& sighting = at->second;
      const JitSymbol* symbol = code.find(sighting.address, sighting.time_ns);
      if (!have_same_name(symbol, sighting.symbol)) {
        sighting.symbol = symbol;
        changes.named.push_back(sighting);
      }
      const bool superseded = is_superseded(code, sighting);
      if (superseded) changes.retired.push_back(sighting);
      at = superseded ? current_.erase(at) : std::next(at);
    }
    done = std::max(done, end);
  }
}

}  // namespace prof
