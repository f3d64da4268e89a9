#include "collector/unwinding/address_space.h"

#include <algorithm>
#include <atomic>

namespace prof::unwinding {
namespace {

const CodeMapping* first_ending_after(std::span<const CodeMapping> mappings, RuntimeAddress address) {
  const auto found = std::ranges::upper_bound(mappings, address.value, {},
                                              [](const CodeMapping& mapping) { return mapping.end.value; });
  return found != mappings.end() ? &*found : nullptr;
}

}  // namespace

std::span<const CodeMapping> AddressSpace::mappings() const {
  return mappings_ ? std::span(*mappings_) : std::span<const CodeMapping>();
}

const CodeMapping* AddressSpace::find(RuntimeAddress address) const {
  const CodeMapping* mapping = first_ending_after(mappings(), address);
  return mapping != nullptr && mapping->start <= address ? mapping : nullptr;
}

void AddressSpace::add(CodeMapping mapping) {
  const CodeMapping* present = find(mapping.start);
  if (mapping.start < mapping.end && (present == nullptr || *present != mapping)) {
    replace(mapping.start, mapping.end, &mapping);
  }
}

void AddressSpace::remove(RuntimeAddress start, RuntimeAddress end) {
  const CodeMapping* first = first_ending_after(mappings(), start);
  if (start < end && first != nullptr && first->start < end) replace(start, end, nullptr);
}

void AddressSpace::replace(RuntimeAddress start, RuntimeAddress end, CodeMapping* replacement) {
  static std::atomic<uint64_t> last_version{0};
  auto changed = std::make_shared<std::vector<CodeMapping>>();
  changed->reserve(mappings().size() + 2);
  for (const CodeMapping& mapping : mappings()) {
    if (mapping.start < start) changed->emplace_back(mapping).end = std::min(mapping.end, start);
  }
  if (replacement != nullptr) changed->push_back(std::move(*replacement));
  for (const CodeMapping& mapping : mappings()) {
    if (mapping.end > end) changed->emplace_back(mapping).start = std::max(mapping.start, end);
  }
  mappings_ = std::move(changed);
  version_ = ++last_version;
}

}  // namespace prof::unwinding
