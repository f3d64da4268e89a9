#include "collector/symbols/jit/jit_code.h"

#include <algorithm>
#include <bit>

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

}  // namespace

void JitCode::add(JitSymbol symbol) {
  if (symbol.size == 0 || symbol.size > kMaxJitSymbolSize || symbol.start + symbol.size < symbol.start ||
      symbol.name.empty() || entries_.size() >= kMaxSymbols) {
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
