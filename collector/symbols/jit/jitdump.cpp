#include "collector/symbols/jit/jitdump.h"

#include "collector/elf/byte_cursor.h"

namespace prof::symbols {

uint64_t JitdumpParser::parse(std::string_view bytes, int64_t since_ns, JitCode& code) {
  // The code itself is not used, so a record is read only up to the end of its name.
  constexpr uint64_t kUsefulBytes = sizeof(elf::JitdumpLoad) + JitCode::kMaxNameSize;
  return splitter_.split(bytes, kUsefulBytes, [&](const elf::JitdumpRecord& record) {
    elf::ByteCursor payload(record.payload);
    const int64_t time_ns = record.time_ns.value_or(since_ns);
    if (record.kind == elf::JitdumpRecord::code_load) {
      const auto load = payload.read<elf::JitdumpLoad>();
      const std::string_view name = payload.rest().substr(0, payload.rest().find('\0'));
      code.add({load.address, load.size, std::string(name), time_ns, record.time_ns.has_value()});
    } else if (record.kind == elf::JitdumpRecord::code_move) {
      const auto move = payload.read<elf::JitdumpMove>();
      if (const JitSymbol* moved = code.find(move.old_address, time_ns))
        code.add({move.new_address, move.size, moved->name, time_ns, record.time_ns.has_value()});
    }
  });
}

}  // namespace prof::symbols
