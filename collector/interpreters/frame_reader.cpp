#include "collector/interpreters/frame_reader.h"

#include "collector/elf/byte_cursor.h"
#include "collector/profile/row_hashes.h"

namespace prof::interpreters {

using shared::ItemKind;
using shared::Unread;

std::shared_ptr<const Code> CodeCache::decode(Interpreter& interpreter, std::string_view bytes) {
  const std::string copy(bytes);
  elf::ByteCursor cursor(copy);
  SentCode sent{cursor.read<shared::CodeRecord>()};
  for (uint32_t part = 0; part < shared::kCodeParts; ++part) {
    sent.parts[part] = cursor.take(sent.record.part_sizes[part]);
    if (sent.parts[part].size() > shared::most_bytes_of(part)) return nullptr;
  }
  if (!cursor.ok()) return nullptr;

  const size_t key = hash_of(std::string_view(copy.data(), copy.size() - cursor.rest().size()), &interpreter);
  const std::lock_guard lock(mutex_);
  if (codes_.size() > 2 * size_after_sweep_ + shared::kCodeSlots) {
    std::erase_if(codes_, [](const auto& entry) { return entry.second.expired(); });
    size_after_sweep_ = codes_.size();
  }
  std::weak_ptr<const Code>& known = codes_[key];
  if (std::shared_ptr<const Code> code = known.lock()) return code;
  const auto code =
      std::make_shared<Code>(Code{.first_line = static_cast<uint32_t>(std::max(sent.record.first_line, 0)),
                                  .bytecode = sent.record.bytecode,
                                  .bytecode_size = sent.record.bytecode_size,
                                  .serial = ++serial_});
  interpreter.decode(sent, *code);
  known = code;
  return code;
}

void FrameReader::read(std::span<const std::byte> items, const Interpreters& interpreters, CodeCache& cache) {
  for (InterpretedStack& stack : stacks_) {
    stack.frames.clear();
    stack.was_walked = false;
  }
  // A process also walks with the layouts of interpreters that only its siblings have loaded.
  size_t current = interpreters.size();
  for (elf::ByteCursor cursor(std::string_view(reinterpret_cast<const char*>(items.data()), items.size()));
       cursor.rest().size() >= sizeof(shared::Item);) {
    const auto item = cursor.read<shared::Item>();
    const std::string_view bytes = cursor.take(item.size);
    if (item.kind == ItemKind::forget) {
      slots_.clear();
      bytes_in_slots_ = 0;
    }
    if (item.kind == ItemKind::interpreter) current = item.index;
    if (current >= interpreters.size() || !interpreters[current]) continue;
    stacks_[current].was_walked = true;
    if (item.kind == ItemKind::code) store(item.index, bytes, *interpreters[current], cache);
    add(item, stacks_[current].frames);
  }
}

void FrameReader::store(uint16_t slot, std::string_view bytes, Interpreter& interpreter, CodeCache& cache) {
  bytes_in_slots_ += bytes.size();
  if (slot < shared::kCodeSlots)
    slots_[slot] =
        bytes_in_slots_ <= shared::kMaxCodeBytesInSlots ? cache.decode(interpreter, bytes) : nullptr;
}

void FrameReader::add(const shared::Item& item, std::vector<InterpretedFrame>& frames) const {
  if (frames.size() > shared::kMaxInterpretedFrames) return;
  switch (item.kind) {
    case ItemKind::frame: {
      const auto slot = slots_.find(item.index);
      if (slot == slots_.end() || !slot->second) return frames.push_back({.cause = Unread::half_built});
      return frames.push_back({.code = slot->second, .instruction = item.value});
    }
    case ItemKind::entry:
      // A run may have no frame yet, or none left.
      if (frames.empty() || frames.back().is_entry) frames.emplace_back();
      frames.back().is_entry = true;
      frames.back().anchor = item.value;
      return;
    case ItemKind::broken:
      frames.clear();
      [[fallthrough]];
    case ItemKind::unread:
    case ItemKind::cut:
      return frames.push_back({.cause = item.cause != Unread::none ? item.cause : Unread::half_built});
    default:
      return;
  }
}

}  // namespace prof::interpreters
