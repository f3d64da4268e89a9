#include "collector/symbols/demangle.h"

#include <algorithm>
#include <array>

#include "collector/symbols/bounded_demangler.h"

// Without this, libiberty declares a basename that conflicts with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace prof {
namespace {

// libiberty's own limit is 1,024 characters, which real templates exceed. It needs up to 300 bytes of
// stack a character, and a thread may have as little as 2 MB.
constexpr size_t kMaxMangledSize = 4096;

constexpr std::array<std::string_view, 14> kCloneMarks = {
    "cold", "constprop", "isra",   "part",    "lto_priv",    "localalias", "clone",
    "llvm", "__uniq",    "__part", "argelim", "specialized", "argprom",    "cfi"};

void erase_abi_tags(std::string& name) {
  for (size_t start = name.find("[abi:"); start != std::string::npos; start = name.find("[abi:", start)) {
    const size_t end = name.find(']', start);
    if (end == std::string::npos) return;
    name.erase(start, end + 1 - start);
  }
}

}  // namespace

std::string_view without_clone_suffix(std::string_view symbol) {
  std::string_view kept = symbol;
  std::string_view rest = symbol;
  // Numbers go only with a mark before them: in "main.init.0" the number is part of the name.
  for (size_t dot = rest.rfind('.'); dot != std::string_view::npos && dot > 0; dot = rest.rfind('.')) {
    const std::string_view part = rest.substr(dot + 1);
    rest = rest.substr(0, dot);
    if (std::find(kCloneMarks.begin(), kCloneMarks.end(), part) != kCloneMarks.end()) {
      kept = rest;
    } else if (part.empty() || part.find_first_not_of("0123456789") != std::string_view::npos) {
      break;
    }
  }
  return kept;
}

bool is_mangled(std::string_view symbol) { return symbol.starts_with("_Z") || symbol.starts_with("_R"); }

FunctionName demangle(std::string_view symbol) {
  std::string text(symbol);
  if (!is_mangled(symbol) || symbol.size() > kMaxMangledSize) return {.name = std::move(text)};
  // Rust first, since its older symbols are valid C++ ones too.
  if (auto rust = run_demangler(rust_demangle_callback, text, DMGL_NO_OPTS))
    return {.name = std::move(*rust)};

  constexpr int kOptions = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  auto name = run_demangler(cplus_demangle_v3_callback, text, kOptions);
  if (!name) return {.name = std::move(text)};
  erase_abi_tags(*name);
  std::string signature =
      run_demangler(cplus_demangle_v3_callback, text, kOptions | DMGL_PARAMS).value_or("");
  if (signature == *name) signature.clear();
  return {.name = std::move(*name), .signature = std::move(signature)};
}

}  // namespace prof
