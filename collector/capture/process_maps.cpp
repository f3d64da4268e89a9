#include "collector/capture/process_maps.h"

#include <algorithm>
#include <charconv>

namespace prof {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

bool take_maps_number(std::string_view& text, char separator, int base, uint64_t& value) {
  const std::string_view field = take_until(text, separator);
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value, base);
  return error == std::errc() && end == field.data() + field.size();
}

bool names_jitdump(std::string_view path) {
  return path.ends_with(".dump") && path.substr(path.rfind('/') + 1).starts_with("jit-");
}

}  // namespace

bool MapsEntry::is_jitdump() const { return names_jitdump(path); }

ProcessMaps parse_process_maps(std::string_view text, uint64_t region_inode) {
  constexpr std::string_view kDeleted = " (deleted)";
  ProcessMaps maps;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    MapsEntry entry;
    if (!take_maps_number(line, '-', 16, entry.start) || !take_maps_number(line, ' ', 16, entry.end))
      continue;
    const std::string_view permissions = take_until(line, ' ');
    if (permissions.size() != 4 || !take_maps_number(line, ' ', 16, entry.file_offset)) continue;
    take_until(line, ' ');  // the device
    if (!take_maps_number(line, ' ', 10, entry.inode) || entry.start >= entry.end) continue;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    entry.deleted = line.ends_with(kDeleted);
    if (entry.deleted) line.remove_suffix(kDeleted.size());
    entry.executable = permissions[2] == 'x';
    if (entry.inode == region_inode && line.starts_with("/memfd:")) maps.holds_region = true;
    if (!entry.executable && !names_jitdump(line)) continue;
    entry.path = line;
    maps.code.push_back(std::move(entry));
  }
  return maps;
}

}  // namespace prof
