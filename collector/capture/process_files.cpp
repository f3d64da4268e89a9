#include "collector/capture/process_files.h"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <memory>

namespace prof {
namespace {

// Enough for the maps of a process at the kernel's default limit of 65,530 mappings.
constexpr size_t kMaxProcessFileBytes = 32 << 20;
// Each costs a system call, and a library's descriptor is rarely a high one.
constexpr int kMaxDescriptorsSearched = 1024;

// Devices are not compared: on overlayfs and btrfs, maps and stat disagree about them.
Descriptor open_if_inode(const std::string& path, uint64_t inode) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != inode) return {};
  return open_regular_file(path);
}

Descriptor find_among_descriptors(pid_t pid, uint64_t inode) {
  const std::string folder = fmt::format("/proc/{}/fd/", pid);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  for (int count = 0; listing && count < kMaxDescriptorsSearched; ++count) {
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    if (Descriptor file = open_if_inode(folder + entry->d_name, inode)) return file;
  }
  return {};
}

}  // namespace

Descriptor open_mapped_file(pid_t pid, const MapsEntry& entry) {
  Descriptor file =
      open_regular_file(fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, entry.start, entry.end));
  if (!file) file = open_if_inode(fmt::format("/proc/{}/root{}", pid, entry.path), entry.inode);
  if (!file) file = open_if_inode(entry.path, entry.inode);
  if (!file && entry.deleted) file = find_among_descriptors(pid, entry.inode);
  return file;
}

std::string read_process_file(pid_t pid, const std::string& name) {
  const Descriptor file(open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer{};
  while (file && text.size() < kMaxProcessFileBytes) {
    const ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    text.append(buffer.data(), static_cast<size_t>(size));
  }
  return text;
}

}  // namespace prof
