#include "collector/gate/matching_names.h"

#include <algorithm>
#include <array>

namespace prof {
namespace {

constexpr std::array<std::string_view, 11> kCloneKinds = {"cold",     "constprop",   "isra",  "part",
                                                          "lto_priv", "localalias",  "llvm",  "__uniq",
                                                          "clone",    "specialized", "__part"};

bool made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

std::string_view without_last_clone_suffix(std::string_view name) {
  constexpr std::string_view kRustHashStart = "::h";
  constexpr size_t kRustHashLength = kRustHashStart.size() + 16;
  if (name.ends_with(']')) return name.substr(0, name.rfind(" [clone ."));
  if (name.size() > kRustHashLength) {
    const std::string_view tail = name.substr(name.size() - kRustHashLength);
    if (tail.starts_with(kRustHashStart) && made_of(tail.substr(kRustHashStart.size()), "0123456789abcdef")) {
      return name.substr(0, name.size() - kRustHashLength);
    }
  }
  std::string_view rest = name;
  size_t dot = rest.rfind('.');
  if (dot != std::string_view::npos && made_of(rest.substr(dot + 1), "0123456789")) {
    rest = rest.substr(0, dot);
    dot = rest.rfind('.');
  }
  if (dot == std::string_view::npos) return name;
  const bool is_clone = std::ranges::find(kCloneKinds, rest.substr(dot + 1)) != kCloneKinds.end();
  return is_clone ? rest.substr(0, dot) : name;
}

}  // namespace

std::string without_clone_suffixes(std::string_view name) {
  while (true) {
    const std::string_view shorter = without_last_clone_suffix(name);
    if (shorter.empty() || shorter.size() == name.size()) return std::string(name);
    name = shorter;
  }
}

std::string without_template_arguments(std::string_view name, std::string_view stand_in) {
  std::string plain;
  size_t depth = 0;
  for (const char character : name) {
    const bool in_operator = plain.ends_with("operator") || plain.ends_with("operator<");
    if (character == '<' && (depth > 0 || !in_operator)) {
      if (depth++ == 0) plain += stand_in;
    } else if (depth == 0) {
      plain += character;
    } else if (character == '>') {
      --depth;
    }
  }
  return plain;
}

std::string unnamed_code_name(const Module& module) {
  if (module.kind != ModuleKind::elf) return "[unnamed code]";
  const std::string file = module.path.substr(module.path.rfind('/') + 1);
  const size_t extension = file.ends_with(".so") ? file.size() - 3 : file.find(".so.");
  if (extension == std::string::npos) return "[unnamed code in the program]";
  return "[unnamed code in " + file.substr(0, extension) + ".so]";
}

}  // namespace prof
