#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "collector/base/address.h"
#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/unwind_module.h"

namespace prof::unwinding {

// Executable memory.
struct CodeMapping {
  RuntimeAddress start;
  RuntimeAddress end;
  std::shared_ptr<UnwindModule> module;  // null for generated code, and for a file that could not be opened
  uint64_t bias = 0;                     // from ElfFile::load_bias; 0 without a module
  uint32_t tag = 0;                      // the caller's number for the file; each frame in it carries this
  CodeKind kind = CodeKind::file;

  friend bool operator==(const CodeMapping&, const CodeMapping&) = default;
};

// The executable mappings of a process. A copy costs a reference count, until either side changes.
class AddressSpace {
 public:
  // Replaces whatever lay in its range. Adding a mapping that is already there changes nothing.
  void add(CodeMapping mapping);
  // Mappings that straddle an end of the range keep their other part.
  void remove(RuntimeAddress start, RuntimeAddress end);

  // Valid until the next change.
  const CodeMapping* find(RuntimeAddress address) const;
  std::span<const CodeMapping> mappings() const;  // in address order

  // Two spaces of the same version hold the same mappings.
  uint64_t version() const { return version_; }

 private:
  void replace(RuntimeAddress start, RuntimeAddress end, CodeMapping* replacement);

  std::shared_ptr<const std::vector<CodeMapping>> mappings_;
  uint64_t version_ = 0;
};

}  // namespace prof::unwinding
