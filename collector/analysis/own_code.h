#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/analysis/frames.h"
#include "collector/analysis/selection.h"

namespace prof::analysis {

// Whether the module is the C library, the loader or a compiler's runtime, wherever it is installed.
bool is_c_runtime(const Module& module);

// Whether the name is in the standard library of C++ or Rust, whose templates a program has copies of.
bool has_standard_name(std::string_view name);

// Whether the source file is a compiler's, the system's or an installed package's.
bool is_library_source(std::string_view file);

// Tells the user's code from that of the system, of languages' standard libraries and of installed packages:
// by its module, and then by its source file or, without one, its name.
class OwnCode {
 public:
  // The selection's patterns for own code and for libraries overrule that.
  explicit OwnCode(const Profile& profile, const Selection& selection = {});

  bool holds(const Frame& frame) const;
  bool holds(FunctionId function) const { return is_own_[function]; }

 private:
  std::vector<bool> is_own_;  // these two are by function
  std::vector<bool> has_library_file_;
};

}  // namespace prof::analysis
