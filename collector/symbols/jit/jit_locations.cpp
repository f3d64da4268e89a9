#include "collector/symbols/jit/jit_locations.h"

#include <algorithm>
#include <set>

namespace prof::symbols {
namespace {

bool have_same_name(const JitSymbol* a, const JitSymbol* b) {
  return a == b || (a != nullptr && b != nullptr && a->name == b->name);
}

bool is_superseded(const JitCode& code, const JitLocations::Entry& entry) {
  return !have_same_name(code.find(entry.address, INT64_MAX), entry.symbol);
}

}  // namespace

JitLocations::Changes JitLocations::add(const JitCode& code, Entry entry) {
  entry.symbol = code.find(entry.address, entry.time_ns);
  if (entry.symbol != nullptr) entry.symbol->sampled = true;
  if (is_superseded(code, entry)) return {.named = {entry}, .retired = {entry}};
  current_[entry.address] = entry;
  return {.named = {entry}};
}

JitLocations::Changes JitLocations::update(const JitCode& code) {
  // Merged first, so that a location is looked at once however many new symbols cover it.
  std::set<std::pair<uint64_t, uint64_t>> ranges;
  for (; symbols_seen_ < code.size(); ++symbols_seen_) {
    const JitSymbol& symbol = code[symbols_seen_];
    const auto first = current_.lower_bound(symbol.start);
    const uint64_t end = symbol.start + symbol.size;
    if (first != current_.end() && first->first < end) ranges.emplace(first->first, end);
  }
  Changes changes;
  uint64_t done = 0;
  for (const auto& [start, end] : ranges) {
    for (auto at = current_.lower_bound(std::max(start, done)); at != current_.end() && at->first < end;) {
      Entry& entry = at->second;
      const JitSymbol* symbol = code.find(entry.address, entry.time_ns);
      if (!have_same_name(symbol, entry.symbol)) {
        entry.symbol = symbol;
        if (symbol != nullptr) symbol->sampled = true;
        changes.named.push_back(entry);
      }
      const bool superseded = is_superseded(code, entry);
      if (superseded) changes.retired.push_back(entry);
      at = superseded ? current_.erase(at) : std::next(at);
    }
    done = std::max(done, end);
  }
  return changes;
}

JitLocations::Changes JitLocations::follow_pruning(const JitCode& code) {
  symbols_seen_ = code.size();
  Changes changes;
  for (auto at = current_.begin(); at != current_.end();) {
    Entry& entry = at->second;
    const bool was_named = entry.symbol != nullptr;
    // The newest symbol has the location's name, and may be the only one left that does.
    entry.symbol = was_named ? code.find(entry.address, INT64_MAX) : nullptr;
    if (entry.symbol != nullptr) entry.time_ns = std::max(entry.time_ns, entry.symbol->since_ns);
    const bool has_lost_symbol = was_named && entry.symbol == nullptr;
    if (has_lost_symbol) changes.retired.push_back(entry);
    at = has_lost_symbol ? current_.erase(at) : std::next(at);
  }
  return changes;
}

}  // namespace prof::symbols
