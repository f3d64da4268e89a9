#include "collector/unwinding/generated/jitdump_frames.h"

#include "collector/elf/byte_cursor.h"

namespace prof::unwinding {
namespace {

constexpr uint64_t kMaxUnwindingBytes = 64 << 10;
constexpr size_t kDumpPieceBytes = 256 << 10;
constexpr int kDumpPiecesPerPoll = 64;

// The specification puts the search table first, and V8 and CPython put it last. A table begins with the
// version 1, and a frame entry with its length, which is even.
std::string_view frames_in(elf::ByteCursor payload) {
  const auto header = payload.read<elf::JitdumpUnwinding>();
  const std::string_view data = payload.take(header.size);
  if (header.search_table_size >= data.size()) return {};
  return data[0] == 1 ? data.substr(header.search_table_size)
                      : data.substr(0, data.size() - header.search_table_size);
}

}  // namespace

void JitdumpFrames::poll(RegisteredFrames& frames) {
  for (int piece = 0; piece < kDumpPiecesPerPoll && offset_ < stamp_of(file_).size; ++piece) {
    const uint64_t used =
        splitter_.split(read_file_range(file_, offset_, kDumpPieceBytes), kMaxUnwindingBytes,
                        [&](const elf::JitdumpRecord& record) { take(record, frames); });
    if (used == 0) break;
    offset_ += used;
  }
}

void JitdumpFrames::take(const elf::JitdumpRecord& record, RegisteredFrames& frames) {
  elf::ByteCursor payload(record.payload);
  if (record.kind == elf::JitdumpRecord::unwinding_info) next_frames_ = frames_in(payload);
  if (record.kind != elf::JitdumpRecord::code_load) return;
  const auto load = payload.read<elf::JitdumpLoad>();
  const elf::ElfRange code{{load.address}, {load.address + load.size}};
  const int64_t time_ns = record.time_ns.value_or(0);
  frames.withdraw(code, time_ns);
  if (next_frames_.empty()) return;
  // Writers differ in where they suppose the entries to lie. The first one is for the start of the code.
  const auto table =
      FrameTable::of_eh_frame(std::exchange(next_frames_, {}), (code.end.value + 7) & ~uint64_t{7});
  if (table->ranges().empty()) return;
  table->move_by(code.start.value - table->ranges().front().start.value);
  frames.add(table, 0, time_ns);
}

}  // namespace prof::unwinding
