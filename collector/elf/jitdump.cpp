#include "collector/elf/jitdump.h"

#include <algorithm>

#include "collector/elf/byte_cursor.h"

namespace prof::elf {
namespace {

constexpr uint32_t kJitdumpMagic = 0x4A695444;
constexpr uint64_t kTimesFromCpuCounter = 1;

struct JitdumpHeader {
  uint32_t magic, version, size, machine, padding, pid;
  uint64_t time, flags;
};

struct JitdumpRecordHeader {
  uint32_t kind, size;
  int64_t time_ns;
};

}  // namespace

uint64_t JitdumpSplitter::read_header(std::string_view bytes) {
  ByteCursor cursor(bytes);
  const auto header = cursor.read<JitdumpHeader>();
  if (!cursor.ok()) return 0;
  failed_ = header.magic != kJitdumpMagic || header.size < sizeof header;
  started_ = !failed_;
  monotonic_ = (header.flags & kTimesFromCpuCounter) == 0;
  return started_ ? header.size : 0;
}

uint64_t JitdumpSplitter::split(std::string_view bytes, uint64_t most_payload,
                                const std::function<void(const JitdumpRecord&)>& visit) {
  uint64_t used = started_ || failed_ ? 0 : read_header(bytes);
  while (started_ && !failed_) {
    ByteCursor cursor(bytes, used);
    const auto record = cursor.read<JitdumpRecordHeader>();
    if (!cursor.ok()) break;
    failed_ = record.size < sizeof record;
    if (failed_) break;
    const std::string_view payload = cursor.take(std::min(record.size - sizeof record, most_payload));
    if (!cursor.ok()) break;
    visit({record.kind, monotonic_ ? std::optional(record.time_ns) : std::nullopt, payload});
    used += record.size;
  }
  return used;
}

}  // namespace prof::elf
