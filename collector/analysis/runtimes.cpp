#include "collector/analysis/runtimes.h"

#include <algorithm>

#include "collector/base/terminal.h"
#include "collector/base/text.h"

namespace prof::analysis {

std::string_view module_stem(std::string_view path) {
  std::string_view name = base_name(path);
  name = name.substr(0, name.find('.'));
  return name.substr(0, name.find_last_not_of("-0123456789") + 1);
}

const Runtime* runtime_of_module(std::string_view path) {
  const std::string_view stem = module_stem(path);
  for (const Runtime* runtime : kRuntimes) {
    if (!stem.empty() && std::ranges::count(runtime->modules, stem) != 0) return runtime;
  }
  return nullptr;
}

std::string own_setting(const Runtime& runtime) {
  const std::string value = environment_value(runtime.variable);
  return value.empty() && runtime.older_variable != nullptr ? environment_value(runtime.older_variable)
                                                            : value;
}

bool has_flag(const std::vector<std::string>& texts, std::string_view flag) {
  return !flag.empty() && std::ranges::any_of(texts, [&](const std::string& text) {
    return text.find(flag) != std::string::npos;
  });
}

}  // namespace prof::analysis
