#pragma once

#include <string_view>

#include "collector/base/descriptor.h"

namespace prof {

// A way back to the standard error that a detached collector started with. It does not keep a pipe or a
// terminal open, so their readers still see the end when the program closes them.
class FirstStderr {
 public:
  FirstStderr();

  // Never waits for a reader. False for a socket or another user's pipe, which cannot be opened again.
  bool write(std::string_view line) const;

 private:
  Descriptor handle_;
  bool is_file_ = false;
};

}  // namespace prof
