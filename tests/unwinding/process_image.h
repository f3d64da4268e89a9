// Gives the unwinder a real process to work on, without a recording.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "collector/elf/code_view.h"
#include "collector/unwinding/generated/generated_code.h"
#include "collector/unwinding/unwinder.h"

namespace prof::test {

struct MemoryRegion {
  uint64_t start = 0;
  uint64_t end = 0;

  bool holds(uint64_t address) const { return address >= start && address < end; }
};

class ProcessImage {
 public:
  explicit ProcessImage(pid_t pid) : pid_(pid) {}

  void refresh();
  const unwinding::AddressSpace& space() const { return space_; }
  const std::string& path_of(uint32_t tag) const { return paths_.at(tag); }
  MemoryRegion region_at(uint64_t address) const;  // empty if there is none

  size_t read(uint64_t address, std::span<std::byte> buffer) const;
  elf::CodeView code() const;
  std::vector<std::byte> copy(uint64_t start, uint64_t end) const;
  unwinding::UnwindOptions options();  // for a sample of this moment

  std::string describe(uint64_t address) const;  // such as "libc.so.6+0x2724a"

 private:
  uint32_t tag_for(const std::string& path, MemoryRegion region);

  pid_t pid_;
  unwinding::AddressSpace space_;
  unwinding::GeneratedCode generated_;
  std::vector<MemoryRegion> regions_;
  std::vector<std::string> paths_;
  std::vector<std::shared_ptr<unwinding::UnwindModule>> modules_;
};

// A file in memory.
Descriptor file_of(std::span<const std::byte> bytes);

// The program counter, then the return addresses, innermost first.
std::vector<uint64_t> addresses_of(const unwinding::CallStack& stack);

// Takes from a true stack, in the same order, the frames that the result admits to lack.
void leave_out_what_is_marked(const unwinding::CallStack& stack, std::vector<uint64_t>& truth);

}  // namespace prof::test
