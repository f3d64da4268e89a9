#include "collector/views/function_keys.h"

#include <map>

#include "collector/analysis/frames.h"

namespace prof {

std::string_view shown_name(const Function& function, bool signatures) {
  const std::string_view name = signatures ? full_signature(function) : function.name;
  return name.empty() ? "[unknown]" : name;
}

FunctionKeys::FunctionKeys(const Profile& profile, bool signatures, Modules modules) {
  std::map<std::pair<std::string_view, std::string_view>, StackTree::Key> known;
  for (const Function& function : profile.functions) {
    const std::string_view name = shown_name(function, signatures);
    const bool is_marker =
        function.module != kNone && profile.modules[function.module].kind == ModuleKind::synthetic;
    const std::string_view module =
        modules == Modules::merged || is_marker ? "" : module_name(profile, function.module);
    const auto [entry, is_new] = known.try_emplace({name, module}, entries_.size());
    if (is_new) entries_.push_back({name, module, static_cast<FunctionId>(keys_.size())});
    keys_.push_back(entry->second);
  }
}

}  // namespace prof
