#include "preload/handler/code_ranges.h"

namespace prof {
namespace {

constexpr uint32_t kMaxCodeRanges = 2048;

// Relaxed atomics, which order nothing.
struct CodeRange {
  std::atomic<uint64_t> low;
  std::atomic<uint64_t> high;
};

PROF_LARGE CodeRange g_code_ranges[kMaxCodeRanges]{};  // in address order
std::atomic<uint32_t> g_code_range_count;

template <class Value>
Value get(const std::atomic<Value>& value) {
  return value.load(std::memory_order_relaxed);
}

void put(CodeRange& range, uint64_t low, uint64_t high) {
  range.low.store(low, std::memory_order_relaxed);
  range.high.store(high, std::memory_order_relaxed);
}

uint32_t count_starting_by(uint64_t address) {
  uint32_t low = 0;
  for (uint32_t high = get(g_code_range_count); low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (get(g_code_ranges[middle].low) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

void add_code_range(AddressRange code) {
  const uint32_t place = count_starting_by(code.low);
  if (place > 0 && get(g_code_ranges[place - 1].low) == code.low)
    return put(g_code_ranges[place - 1], code.low, code.high);
  const uint32_t size = get(g_code_range_count);
  if (size == kMaxCodeRanges) return;
  for (uint32_t i = size; i > place; --i)
    put(g_code_ranges[i], get(g_code_ranges[i - 1].low), get(g_code_ranges[i - 1].high));
  put(g_code_ranges[place], code.low, code.high);
  g_code_range_count.store(size + 1, std::memory_order_relaxed);
}

bool looks_like_code(uint64_t word) {
  constexpr uint64_t kBelowSignature = (uint64_t{1} << 48) - 1;
  const uint64_t address = word & kBelowSignature;
  if (address < get(g_code_ranges[0].low)) return false;
  const uint32_t place = count_starting_by(address);
  return place > 0 && address < get(g_code_ranges[place - 1].high);
}

}  // namespace prof
