#include "collector/symbols/jit/perf_map.h"

#include <charconv>
#include <optional>

namespace prof::symbols {
namespace {

// Takes a number, and the blanks after it, off the front of the line.
std::optional<uint64_t> take_hex_field(std::string_view& line) {
  if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  const auto digits = static_cast<size_t>(end - line.data());
  const size_t next = line.find_first_not_of(" \t", digits);
  if (error != std::errc() || next == digits || next == std::string_view::npos) return std::nullopt;
  line.remove_prefix(next);
  return value;
}

}  // namespace

size_t parse_perf_map(std::string_view text, int64_t since_ns, JitCode& code, bool rewritten) {
  size_t used = 0;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', used)) {
    std::string_view line = text.substr(used, end - used);
    used = end + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto start = take_hex_field(line);
    const auto size = start ? take_hex_field(line) : std::nullopt;
    if (!start || !size) continue;
    const JitSymbol* known = rewritten ? code.find(*start, INT64_MAX) : nullptr;
    if (known != nullptr && known->start == *start && known->size == *size &&
        known->name == line.substr(0, JitCode::kMaxNameSize))
      continue;
    code.add({*start, *size, std::string(line), since_ns});
  }
  return used;
}

}  // namespace prof::symbols
