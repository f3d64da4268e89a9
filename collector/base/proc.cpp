#include "collector/base/proc.h"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "collector/base/descriptor.h"

namespace prof::inline base {

bool proc_has_our_pids() {
  static const bool has_ours = [] {
    std::array<char, 16> self{};
    return readlink("/proc/self", self.data(), self.size() - 1) > 0 &&
           std::to_string(getpid()) == self.data();
  }();
  return has_ours;
}

std::optional<std::string> read_proc_file(const std::string& path) {
  // Enough for the maps of a process at the kernel's default limit of 65,530 mappings.
  constexpr size_t kMaxBytes = 32 << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> buffer{};
  while (text.size() < kMaxBytes) {
    const ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    text.append(buffer.data(), static_cast<size_t>(size));
  }
  return text;
}

std::string read_process_file(pid_t pid, std::string_view name) {
  if (!proc_has_our_pids()) return "";
  return read_proc_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

std::vector<int> list_proc_folder(const std::string& path, size_t most) {
  std::vector<int> numbers;
  // std::filesystem's iterator ends the process if memory runs out.
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  while (const dirent* entry = folder && numbers.size() < most ? readdir(folder.get()) : nullptr) {
    if (entry->d_name[0] != '.') numbers.push_back(static_cast<int>(std::strtol(entry->d_name, nullptr, 10)));
  }
  return numbers;
}

ssize_t read_process_memory(pid_t pid, uint64_t address, std::span<std::byte> buffer) {
  const iovec local{buffer.data(), buffer.size()};
  const iovec remote{reinterpret_cast<void*>(address), buffer.size()};  // NOLINT(performance-no-int-to-ptr)
  return read_process_memory(pid, {&remote, 1}, local);
}

ssize_t read_process_memory(pid_t pid, std::span<const iovec> pieces, iovec out) {
  return process_vm_readv(pid, &out, 1, pieces.data(), pieces.size(), 0);
}

std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

size_t descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace prof::inline base
