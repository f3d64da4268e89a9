// Reading about other processes, and from them, through /proc and the kernel.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace prof::inline base {

// False without /proc, and where it is that of an outer pid namespace: its /proc/PID is then another process.
bool proc_has_our_pids();

// The whole of a file in /proc. Nothing, with errno set, if it cannot be opened.
std::optional<std::string> read_proc_file(const std::string& path);
// The whole of /proc/PID/NAME; empty if it cannot be read.
std::string read_process_file(pid_t pid, std::string_view name);

// The first `most` entries of a folder such as /proc/PID/task or /proc/PID/fd.
std::vector<int> list_proc_folder(const std::string& path, size_t most = SIZE_MAX);

// Returns how many bytes could be read, or -1 with errno set. `pid` may be any thread of the process.
ssize_t read_process_memory(pid_t pid, uint64_t address, std::span<std::byte> buffer);
// The same for several pieces, which go to `out` one after the other.
ssize_t read_process_memory(pid_t pid, std::span<const iovec> pieces, iovec out);

// Removes the first field and its separator from `text`, and returns the field.
std::string_view take_field(std::string_view& text, char separator);

// How many descriptors this process may have open.
size_t descriptor_limit();
// Makes that as many as it may ask for.
void raise_descriptor_limit();

}  // namespace prof::inline base
