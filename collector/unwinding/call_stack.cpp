#include "collector/unwinding/call_stack.h"

namespace prof::unwinding {

const char* describe(Truncation cause) {
  switch (cause) {
    case Truncation::none:
      return "complete";
    case Truncation::unmapped_code:
      return "code in no known mapping";
    case Truncation::no_unwind_rule:
      return "no unwind information";
    case Truncation::no_frame_pointer:
      return "generated code without a frame pointer";
    case Truncation::code_not_read:
      return "code that could not be read";
    case Truncation::unknown_register:
      return "frame pointer not recoverable";
    case Truncation::unknown_link_register:
      return "link register not recoverable";
    case Truncation::stack_not_copied:
      return "callers outside the copied stack";
    case Truncation::switched_stack:
      return "callers on another stack";
    case Truncation::implausible_frame:
      return "no valid return address";
    case Truncation::too_deep:
      return "too many frames";
  }
  return "unknown";
}

}  // namespace prof::unwinding
