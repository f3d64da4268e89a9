// What the name of a script's file tells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// How the detail of a waiting marker begins, where the wait is for the GIL or its like.
inline constexpr std::string_view kInterpreterLock = "interpreter lock";

inline bool is_script(const Function& function) { return function.kind == FrameKind::interpreted; }

// Whether the profile has a function of a script.
bool has_scripts(const Profile& profile);

// False for what a runtime calls code that it did not read from a file: "<string>", "(eval)", "-e".
bool is_file_name(std::string_view file);

enum class ScriptOwner : uint8_t {
  runtime,  // the standard library, and code without a file
  package,  // installed by pip, gem or the like
  user,
};
ScriptOwner owner_of_script(std::string_view file);

// As path_endings, but `__init__.py` and a library's file are never without their folder. A name such as
// "(eval at /src/a.rb:3)" ends in "(eval at a.rb:3)".
std::vector<std::string> script_endings(std::string_view file);

// Whether the pattern is an end of the path of the function's script, such as "job.py" or "app/job.py".
bool is_in_script(const Function& function, std::string_view pattern);
// The same with the function's first line, such as "job.py:9".
bool is_at_place(const Function& function, std::string_view pattern);

}  // namespace prof::analysis
