#include "collector/base/process_maps.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "collector/base/proc.h"
#include "collector/base/regular_file.h"
#include "collector/base/units.h"

namespace prof::inline base {
namespace {

bool take_maps_number(std::string_view& text, char separator, int base, uint64_t& value) {
  return parse_number(take_field(text, separator), value, base);
}

bool parse_maps_line(std::string_view line, MapsEntry& entry) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (!take_maps_number(line, '-', 16, entry.start) || !take_maps_number(line, ' ', 16, entry.end))
    return false;
  const std::string_view permissions = take_field(line, ' ');
  if (permissions.size() != 4 || !take_maps_number(line, ' ', 16, entry.file_offset)) return false;
  take_field(line, ' ');  // the device
  if (!take_maps_number(line, ' ', 10, entry.inode)) return false;
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
  entry.deleted = line.ends_with(kDeleted);
  if (entry.deleted) line.remove_suffix(kDeleted.size());
  entry.executable = permissions[2] == 'x';
  entry.path = line;
  return entry.start < entry.end;
}

// Devices are not compared: on overlayfs and btrfs, maps and stat disagree about them.
Descriptor open_if_inode(const std::string& path, uint64_t inode) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != inode) return {};
  return open_regular_file(path);
}

Descriptor find_among_descriptors(pid_t pid, uint64_t inode) {
  // Each costs a system call, and a library's descriptor is rarely a high one.
  constexpr size_t kMostSearched = 1024;
  const std::string folder = fmt::format("/proc/{}/fd/", pid);
  for (const int fd : list_proc_folder(folder, kMostSearched)) {
    if (Descriptor file = open_if_inode(folder + std::to_string(fd), inode)) return file;
  }
  return {};
}

}  // namespace

std::vector<MapsEntry> parse_maps(std::string_view text,
                                  const std::function<bool(const MapsEntry&)>& wanted) {
  std::vector<MapsEntry> entries;
  for (MapsEntry entry; !text.empty();) {
    if (parse_maps_line(take_field(text, '\n'), entry) && wanted(entry)) entries.push_back(entry);
  }
  return entries;
}

Descriptor open_mapped_file(pid_t pid, const MapsEntry& entry) {
  Descriptor file =
      open_regular_file(fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, entry.start, entry.end));
  if (!file) file = open_if_inode(fmt::format("/proc/{}/root{}", pid, entry.path), entry.inode);
  if (!file) file = open_if_inode(entry.path, entry.inode);
  if (!file && entry.deleted) file = find_among_descriptors(pid, entry.inode);
  return file;
}

}  // namespace prof::inline base
