#include "collector/unwinding/generated/code_copy.h"

#include <algorithm>

#include "collector/unwinding/code_analysis.h"

namespace prof::unwinding {
namespace {

constexpr uint64_t kCodePageBytes = shared::kMinPageBytes;
// At 8 MB the copy starts again.
constexpr size_t kMaxCodePages = 2048;
// Compilers patch calls and constants all the time, which changes fewer bytes than this near any one place.
constexpr size_t kReplacedBytes = 9;
constexpr size_t kNeighbourhoodBytes = 32;

}  // namespace

// Code that took the place of padding is simply new.
bool CodeCopy::Page::was_replaced_at(size_t offset) const {
  if (before.empty()) return false;
  const size_t start = offset - std::min(offset, kNeighbourhoodBytes);
  const size_t end = std::min(offset + kNeighbourhoodBytes, before.size());
  size_t changed = 0;
  for (size_t i = start; i < end; ++i)
    changed += before[i] != bytes[i] && before[i] != before[end - 1] ? 1 : 0;
  return changed >= kReplacedBytes;
}

void CodeCopy::expire() {
  ++epoch_;
  if (pages_.size() >= kMaxCodePages) pages_.clear();
}

CodeCopy::Page& CodeCopy::page_at(uint64_t address, const CodeReader& read) {
  Page& page = pages_[address / kCodePageBytes];
  if (std::exchange(page.epoch, epoch_) == epoch_) return page;
  page.before = {};
  buffer_.resize(kCodePageBytes);
  if (read && read({address - address % kCodePageBytes}, buffer_) == buffer_.size() &&
      buffer_ != page.bytes) {
    page.before = std::exchange(page.bytes, buffer_);
    page.rules.clear();
  }
  return page;
}

elf::CodeView CodeCopy::view(const CodeReader& read) {
  return elf::CodeView([this, &read](uint64_t address, std::span<std::byte> out) {
    size_t done = 0;
    while (done < out.size()) {
      const std::vector<std::byte>& bytes = page_at(address + done, read).bytes;
      if (bytes.empty()) break;
      const size_t offset = (address + done) % kCodePageBytes;
      const size_t count = std::min(out.size() - done, bytes.size() - offset);
      std::copy_n(bytes.begin() + static_cast<ptrdiff_t>(offset), count, &out[done]);
      done += count;
    }
    return done;
  });
}

bool CodeCopy::is_return_address(uint64_t address, const CodeReader& read) {
  elf::CodeView code = view(read);
  return page_at(address, read).rules.contains(2 * address) || call_before(code, address);
}

FrameRule CodeCopy::rule_at(uint64_t pc, bool interrupted, const CodeReader& read) {
  if (pages_.size() >= kMaxCodePages) pages_.clear();
  Page& page = page_at(pc, read);
  if (page.bytes.empty() || page.was_replaced_at(pc % kCodePageBytes)) return {};
  const auto [known, is_new] = page.rules.try_emplace(2 * pc + (interrupted ? 1 : 0));
  if (!is_new) return known->second;
  elf::CodeView code = view(read);
  return known->second = analyse_generated_code(code, pc, !interrupted);
}

}  // namespace prof::unwinding
