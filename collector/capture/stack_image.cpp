#include "collector/capture/stack_image.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "preload/shared/records.h"
#include "preload/shared/region.h"

namespace prof::capture {
namespace {

// The ring was written on another CPU, and the hardware's prefetching stops at the end of each page.
void copy_block(std::byte* to, const std::byte* from) {
  constexpr size_t kLineBytes = 64;
  constexpr size_t kLookAheadBytes = 8192;
  for (size_t offset = 0; offset < shared::kBlockBytes; offset += kLineBytes) {
    __builtin_prefetch(from + offset + kLookAheadBytes, 0, 2);
    std::memcpy(to + offset, from + offset, kLineBytes);
  }
}

}  // namespace

bool StackImage::apply(std::span<const std::byte> blocks) {
  for (; blocks.size() >= sizeof(shared::StackBlock); blocks = blocks.subspan(sizeof(shared::StackBlock))) {
    uint64_t address = 0;
    std::memcpy(&address, blocks.data(), sizeof address);
    const uint64_t depth = top_ - address;
    if (address >= top_ || depth % shared::kBlockBytes != 0 || depth > shared::kMaxStackBytes) return false;
    if (depth > bytes_.size()) grow_to(depth);
    depth_ = std::max(depth_, depth);
    copy_block(&bytes_[bytes_.size() - depth], blocks.data() + offsetof(shared::StackBlock, bytes));
    unchanged_from_ = std::max(unchanged_from_, address + shared::kBlockBytes);
  }
  return true;
}

std::span<const std::byte> StackImage::bytes_from(uint64_t start) const {
  return std::span(bytes_).last(start < top_ ? std::min(top_ - start, depth_) : 0);
}

uint64_t StackImage::take_unchanged_from() { return std::exchange(unchanged_from_, 0); }

void StackImage::grow_to(uint64_t depth) {
  const uint64_t size = std::clamp<uint64_t>(2 * bytes_.size(), depth, shared::kMaxStackBytes);
  bytes_.insert(bytes_.begin(), size - bytes_.size(), std::byte{});
}

}  // namespace prof::capture
