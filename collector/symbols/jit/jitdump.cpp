#include "collector/symbols/jit/jitdump.h"

#include <algorithm>

#include "collector/elf/byte_cursor.h"

namespace prof::symbols {
namespace {

constexpr uint32_t kJitdumpMagic = 0x4A695444;
constexpr uint64_t kTimesFromCpuCounter = 1;
constexpr uint32_t kCodeLoadRecord = 0;
constexpr uint32_t kCodeMoveRecord = 1;

struct JitdumpHeader {
  uint32_t magic, version, size, machine, padding, pid;
  uint64_t time, flags;
};

struct JitdumpRecordHeader {
  uint32_t kind, size;
  int64_t time_ns;
};

struct JitdumpLoad {  // the name and the code follow
  uint32_t pid, tid;
  uint64_t mapped_address, address, size, index;
};

struct JitdumpMove {
  uint32_t pid, tid;
  uint64_t mapped_address, old_address, new_address, size, index;
};

// The code itself is not used, so a record is read only up to the end of its name.
constexpr uint64_t kUsefulRecordSize =
    sizeof(JitdumpRecordHeader) + sizeof(JitdumpLoad) + JitCode::kMaxNameSize;

void add_jitdump_record(uint32_t kind, elf::ByteCursor payload, int64_t time_ns, bool timed, JitCode& code) {
  if (kind == kCodeLoadRecord) {
    const auto load = payload.read<JitdumpLoad>();
    const std::string_view name = payload.rest().substr(0, payload.rest().find('\0'));
    code.add({load.address, load.size, std::string(name), time_ns, timed});
  } else if (kind == kCodeMoveRecord) {
    const auto move = payload.read<JitdumpMove>();
    if (const JitSymbol* moved = code.find(move.old_address, time_ns)) {
      code.add({move.new_address, move.size, moved->name, time_ns, timed});
    }
  }
}

}  // namespace

uint64_t JitdumpParser::parse_header(std::string_view bytes) {
  elf::ByteCursor cursor(bytes);
  const auto header = cursor.read<JitdumpHeader>();
  if (!cursor.ok()) return 0;
  failed_ = header.magic != kJitdumpMagic || header.size < sizeof header;
  started_ = !failed_;
  monotonic_ = (header.flags & kTimesFromCpuCounter) == 0;
  return started_ ? header.size : 0;
}

uint64_t JitdumpParser::parse(std::string_view bytes, int64_t since_ns, JitCode& code) {
  uint64_t used = started_ || failed_ ? 0 : parse_header(bytes);
  while (started_ && !failed_) {
    elf::ByteCursor cursor(bytes, used);
    const auto record = cursor.read<JitdumpRecordHeader>();
    if (!cursor.ok()) break;
    failed_ = record.size < sizeof record;
    if (failed_) break;
    const std::string_view payload =
        cursor.take(std::min<uint64_t>(record.size, kUsefulRecordSize) - sizeof record);
    if (!cursor.ok()) break;
    add_jitdump_record(record.kind, elf::ByteCursor(payload), monotonic_ ? record.time_ns : since_ns,
                       monotonic_, code);
    used += record.size;
  }
  return used;
}

}  // namespace prof::symbols
