// An instruction sequence's strings and line table.
#include "collector/elf/byte_cursor.h"
#include "collector/interpreters/ruby/ruby.h"
#include "collector/interpreters/ruby/walker.h"

namespace prof::interpreters::ruby {

void decode_iseq(const SentCode& sent, Code& code) {
  constexpr uint64_t kWord = sizeof(uint64_t);
  code.name = sent.parts[shared::kCodeName];
  code.file = sent.parts[shared::kCodeFile];

  elf::ByteCursor entries(sent.parts[shared::kCodeLines]);
  const auto add_entry = [&](uint64_t position) {
    code.add_line(position * kWord, elf::ByteCursor(entries.take(kLineEntryBytes)).read<int32_t>());
  };
  if (entries.rest().size() == kLineEntryBytes) return add_entry(0);

  elf::ByteCursor index(sent.parts[shared::kCodeLineIndex]);
  uint64_t position = 0;
  for (uint64_t ranks = 0, last_rank = 0; position < kRankedPositions; ++position, ranks >>= 7) {
    if (position % kRanksInWord == 0) ranks = index.read<uint64_t>();
    if ((ranks & 0x7f) > last_rank) add_entry(position);
    last_rank = std::max(last_rank, ranks & 0x7f);
  }
  while (!index.rest().empty()) {
    elf::ByteCursor block(index.take(kBlockBytes), kBlockBytes - kBlockPositions / 8);
    for (const char byte : block.rest()) {
      for (int bit = 0; bit < 8; ++bit, ++position) {
        if ((byte >> bit & 1) != 0) add_entry(position);
      }
    }
  }
}

}  // namespace prof::interpreters::ruby
