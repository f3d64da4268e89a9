#include "collector/symbols/demangle.h"

#include <algorithm>
#include <array>
#include <span>

#include "collector/symbols/bounded_demangler.h"
#include "collector/symbols/languages/libiberty.h"
#include "collector/symbols/languages/manglings.h"

namespace prof::symbols {
namespace {

// libiberty's own limit is 1,024 characters, which real templates exceed. It needs up to 300 bytes of
// stack a character, and a thread may have as little as 2 MB.
constexpr size_t kMaxMangledSize = 4096;

// Suffixes that mark a copy or a part of a function.
constexpr std::array<std::string_view, 6> kCloneMarks = {"cold",        "localalias", "argelim",
                                                         "specialized", "argprom",    "cfi"};
// These always have a number. Without one, they end the name of a function such as Zig's "List.clone".
constexpr std::array<std::string_view, 5> kNumberedCloneMarks = {"constprop", "isra", "part", "clone",
                                                                 "__part"};
// Suffixes that make the name of a static function unique in the program.
constexpr std::array<std::string_view, 3> kUniqueMarks = {"lto_priv", "llvm", "__uniq"};

bool is_one_of(std::span<const std::string_view> marks, std::string_view part) {
  return std::ranges::find(marks, part) != marks.end();
}

// Such as "::h0123456789abcdef".
std::string_view without_rust_hash(std::string_view name) {
  constexpr std::string_view kMark = "::h";
  constexpr size_t kSize = kMark.size() + 16;
  if (name.size() <= kSize) return name;
  const std::string_view tail = name.substr(name.size() - kSize);
  const bool is_hash = tail.starts_with(kMark) && made_of(tail.substr(kMark.size()), "0123456789abcdef");
  return is_hash ? name.substr(0, name.size() - kSize) : name;
}

void erase_abi_tags(std::string& name) {
  for (size_t start = name.find("[abi:"); start != std::string::npos; start = name.find("[abi:", start)) {
    const size_t end = name.find(']', start);
    if (end == std::string::npos) return;
    name.erase(start, end + 1 - start);
  }
}

}  // namespace

std::string_view without_clone_suffix(std::string_view symbol, Language language) {
  if (symbol.find('.') == std::string_view::npos) return without_rust_hash(symbol);
  constexpr std::string_view kGoAssemblyMark = ".abi0";
  if (language != Language::c_family && symbol != kGoAssemblyMark && symbol.ends_with(kGoAssemblyMark)) {
    return symbol.substr(0, symbol.size() - kGoAssemblyMark.size());
  }
  if (language == Language::go) return symbol;
  // A demangler's spelling of a suffix, which a runtime may have copied into its perf map.
  if (symbol.ends_with(']')) symbol = symbol.substr(0, symbol.find(" [clone .", 1));

  bool is_suffix = language != Language::unknown || is_mangled(symbol);
  bool is_numbered = false;
  std::string_view rest = symbol;
  // The first part of a Go symbol is its package.
  const size_t name_start = language == Language::gccgo ? symbol.find('.') : 0;
  // Numbers go only with a mark before them: in "main.init.0" the number is part of the name.
  for (size_t dot = rest.rfind('.'); dot != std::string_view::npos && dot > name_start;
       dot = rest.rfind('.')) {
    const std::string_view part = rest.substr(dot + 1);
    rest = rest.substr(0, dot);
    if (is_number(part)) {
      is_suffix = is_numbered = true;
    } else if (!is_one_of(kCloneMarks, part) && !is_one_of(kUniqueMarks, part) &&
               !(is_numbered && is_one_of(kNumberedCloneMarks, part))) {
      break;
    } else if (is_suffix) {
      symbol = rest;
    }
  }
  return without_rust_hash(symbol);
}

std::string_view clone_source(std::string_view symbol, Language language) {
  size_t end = without_clone_suffix(symbol, language).size();
  while (end < symbol.size()) {
    const std::string_view part = symbol.substr(end + 1, symbol.find('.', end + 1) - end - 1);
    if (!is_number(part) && !is_one_of(kUniqueMarks, part)) break;
    end += 1 + part.size();
  }
  return symbol.substr(0, end);
}

std::string_view without_nested_number(std::string_view symbol) {
  const size_t dot = symbol.find('.', 1);
  return dot != std::string_view::npos && is_number(symbol.substr(dot + 1)) ? symbol.substr(0, dot) : symbol;
}

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R") || symbol.starts_with("$s") ||
         is_d_symbol(symbol) || fortran_name(symbol);
}

Function demangle(std::string_view symbol) {
  std::string text(symbol);
  if (!is_mangled(symbol) || symbol.size() > kMaxMangledSize) return {.name = std::move(text)};
  if (is_d_symbol(symbol)) return d_function(symbol);
  if (auto fortran = fortran_name(symbol)) return {.name = std::move(*fortran)};
  // Rust first, since its older symbols are valid C++ ones too.
  const bool may_be_rust = symbol.starts_with("_R") || symbol.find("17h") != std::string_view::npos;
  if (auto rust = may_be_rust ? run_demangler(rust_demangle_callback, text, DMGL_NO_OPTS) : std::nullopt)
    return {.name = std::move(*rust)};

  constexpr int kOptions = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  auto name = run_demangler(cplus_demangle_v3_callback, text, kOptions);
  if (!name) return {.name = std::move(text)};
  erase_abi_tags(*name);
  std::string signature =
      run_demangler(cplus_demangle_v3_callback, text, kOptions | DMGL_PARAMS).value_or("");
  if (signature == *name) signature.clear();
  // libiberty takes a Rust symbol for C++ if its hash has few distinct digits.
  return {.name = std::string(without_rust_hash(*name)), .signature = std::move(signature)};
}

}  // namespace prof::symbols
