#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "collector/base/address.h"
#include "collector/elf/code_view.h"
#include "collector/unwinding/frame_rule.h"

namespace prof::unwinding {

// Fills the buffer from the live process, and returns how many bytes it could read.
using CodeReader = std::function<size_t(RuntimeAddress, std::span<std::byte>)>;

// The pages of a process's generated code that have been needed, and the rules that their instructions give.
// The last samples are unwound after the process has gone, so a page that cannot be read again is kept.
class CodeCopy {
 public:
  // Each page is read again on its next use.
  void expire();

  // Of kind `none` if the instructions do not tell, or may have been others at the time of the sample.
  FrameRule rule_at(uint64_t pc, bool interrupted, const CodeReader& read);

  // Whether a call ends there, or a walk has come there as to a caller.
  bool is_return_address(uint64_t address, const CodeReader& read);

  bool holds(uint64_t address, const CodeReader& read) { return !page_at(address, read).bytes.empty(); }

 private:
  struct Page {
    std::vector<std::byte> bytes;
    std::vector<std::byte> before;  // if they were others at the last reading
    uint64_t epoch = 0;
    std::unordered_map<uint64_t, FrameRule> rules;

    bool was_replaced_at(size_t offset) const;
  };

  Page& page_at(uint64_t address, const CodeReader& read);
  elf::CodeView view(const CodeReader& read);

  std::unordered_map<uint64_t, Page> pages_;
  std::vector<std::byte> buffer_;
  uint64_t epoch_ = 1;
};

}  // namespace prof::unwinding
