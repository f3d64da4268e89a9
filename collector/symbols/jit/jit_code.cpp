#include "collector/symbols/jit/jit_code.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>
#include <vector>

namespace prof::symbols {
namespace {

constexpr unsigned kMinSizeClass = 6;  // leaves six bits of a bucket's key for the class
constexpr uint64_t kMaxJitSymbolSize = uint64_t{1} << 32U;
// How far back one address is traced. Samples are symbolized soon after they are taken, so real searches are
// far shorter.
constexpr int kMaxBucketSteps = 1024;

uint64_t bucket_key(unsigned size_class, uint64_t address) {
  return (address >> size_class << kMinSizeClass) | size_class;
}

bool is_better_match(const JitSymbol& candidate, const JitSymbol* best, int64_t time_ns) {
  const bool in_time = candidate.since_ns <= time_ns;
  if (best == nullptr) return in_time || !candidate.timed;
  if (best->since_ns > time_ns && in_time) return true;
  if (candidate.since_ns == best->since_ns) return candidate.order > best->order;
  return in_time ? candidate.since_ns > best->since_ns
                 : !candidate.timed && candidate.since_ns < best->since_ns;
}

// A union of address ranges.
class AddressSet {
 public:
  // Returns how many of the addresses are new.
  uint64_t add(uint64_t start, uint64_t end) {
    uint64_t known = 0;
    auto next = ends_.upper_bound(start);
    if (next != ends_.begin() && std::prev(next)->second >= start) --next;
    for (; next != ends_.end() && next->first <= end; next = ends_.erase(next)) {
      known += next->second - next->first;
      start = std::min(start, next->first);
      end = std::max(end, next->second);
    }
    ends_.emplace_hint(next, start, end);
    return end - start - known;
  }

 private:
  std::map<uint64_t, uint64_t> ends_;  // by start; no two ranges touch
};

}  // namespace

void JitCode::add(JitSymbol symbol) {
  if (symbol.size == 0 || symbol.size > kMaxJitSymbolSize || symbol.start + symbol.size < symbol.start ||
      symbol.name.empty()) {
    return;
  }
  // The margin is for what one reading of the files adds before the next prune().
  if (size() >= limit_ + limit_ / 4) {
    has_overflowed_ = true;
    return;
  }
  if (symbol.name.size() > kMaxNameSize) symbol.name = symbol.name.substr(0, kMaxNameSize);
  symbol.order = entries_.size();
  const unsigned size_class = std::max(kMinSizeClass, static_cast<unsigned>(std::bit_width(symbol.size - 1)));
  size_classes_ |= uint64_t{1} << size_class;
  const Entry*& newest = buckets_[bucket_key(size_class, symbol.start)];
  entries_.push_back({std::move(symbol), newest});
  newest = &entries_.back();
}

void JitCode::prune(int64_t horizon_ns, const std::function<bool(const JitSymbol&)>& unmapped) {
  std::vector<const JitSymbol*> newest_first;
  newest_first.reserve(size());
  for (const Entry& entry : entries_) newest_first.push_back(&entry.symbol);
  std::ranges::sort(newest_first, std::greater(),
                    [](const JitSymbol* symbol) { return std::pair(symbol->since_ns, symbol->order); });

  std::vector<bool> kept(size());
  std::vector<const JitSymbol*> live;  // newest first
  std::vector<bool> precious(size());
  AddressSet covered;  // by the horizon
  AddressSet taken;    // by now
  for (const JitSymbol* symbol : newest_first) {
    const uint64_t end = symbol->start + symbol->size;
    if (symbol->since_ns < horizon_ns && (covered.add(symbol->start, end) == 0 || unmapped(*symbol)))
      continue;
    live.push_back(symbol);
    kept[symbol->order] = true;
    // One that is overlapped would lend its name to the newer code, if it outlasted that.
    if (is_full()) precious[symbol->order] = taken.add(symbol->start, end) == symbol->size && symbol->sampled;
  }

  const size_t most = is_full() ? limit_ - limit_ / 4 : SIZE_MAX;
  size_t count = live.size();
  has_overflowed_ = has_overflowed_ || count > most;
  for (const bool spare_precious : {true, false}) {
    for (auto oldest = live.rbegin(); oldest != live.rend() && count > most; ++oldest) {
      const size_t order = (*oldest)->order;
      if (!kept[order] || (spare_precious && precious[order])) continue;
      kept[order] = false;
      --count;
    }
  }
  if (count == size()) return;

  buckets_ = decltype(buckets_)();
  size_classes_ = 0;
  for (std::deque<Entry> old = std::exchange(entries_, {}); !old.empty(); old.pop_front()) {
    if (kept[old.front().symbol.order]) add(std::move(old.front().symbol));
  }
}

const JitSymbol* JitCode::find(uint64_t address, int64_t time_ns) const {
  const JitSymbol* best = nullptr;
  for (uint64_t classes = size_classes_; classes != 0; classes &= classes - 1) {
    const auto size_class = static_cast<unsigned>(std::countr_zero(classes));
    for (const uint64_t block : {address, address - (uint64_t{1} << size_class)}) {
      const auto bucket = buckets_.find(bucket_key(size_class, block));
      const Entry* entry = bucket != buckets_.end() ? bucket->second : nullptr;
      for (int steps = 0; entry != nullptr && steps < kMaxBucketSteps; entry = entry->older, ++steps) {
        const JitSymbol& symbol = entry->symbol;
        if (address - symbol.start < symbol.size && is_better_match(symbol, best, time_ns)) best = &symbol;
      }
    }
  }
  return best;
}

}  // namespace prof::symbols
