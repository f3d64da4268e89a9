#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "collector/elf/elf_file.h"

namespace prof::unwinding {

class Stepper;
struct FrameSite;

// Which code can have the frame just inside a return address: what the call leads to, and on by tail calls.
struct Callees {
  std::vector<elf::ElfRange> functions;  // in run-time addresses
  bool may_be_any = false;               // some call or jump goes through a pointer
  bool may_be_generated = false;
  // The call goes to assembly that has one unwind entry for many routines, as the interpreters of JIT
  // compilers do. Those jump to generated code with their frame in place.
  bool is_interpreter = false;

  bool include(uint64_t address) const;
};

class CalleeCache {
 public:
  // For a return address in a module. Valid until the next call.
  const Callees& of(const Stepper& stepper, const FrameSite& site, uint64_t return_address);

 private:
  struct Entry {
    uint64_t space_version = 0;
    Callees callees;
  };

  std::unordered_map<uint64_t, Entry> entries_;
};

}  // namespace prof::unwinding
