#include "collector/symbols/languages/symbol_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "collector/elf/byte_cursor.h"
#include "collector/symbols/languages/manglings.h"
#include "collector/symbols/languages/source_language.h"

namespace prof::symbols {
namespace {

// Each place where a symbol may be divided costs a search of all names.
constexpr size_t kMaxPrefixSize = 256;

// A symbol that ends in a number, which tells it from others with its stem.
struct SerialSymbol {
  std::string_view stem;
  uint64_t serial = 0;
};

std::optional<SerialSymbol> with_serial(std::string_view stem, std::string_view digits, int base) {
  uint64_t serial = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), serial, base);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return SerialSymbol{stem, serial};
}

// OCaml's stamp, or the hash of a closure in Rust's older mangling.
std::optional<SerialSymbol> split_serial(std::string_view symbol) {
  if (symbol.starts_with("caml")) {
    const size_t at = symbol.rfind('_');
    return with_serial(symbol.substr(0, at), symbol.substr(at + 1), 10);
  }
  constexpr size_t kHashDigits = 16;
  if (symbol.size() <= kHashDigits || !symbol.ends_with('E')) return std::nullopt;
  const std::string_view stem = symbol.substr(0, symbol.size() - kHashDigits - 1);
  if (!stem.ends_with("closure$u7d$$u7d$17h")) return std::nullopt;
  return with_serial(stem, symbol.substr(stem.size(), kHashDigits), 16);
}

}  // namespace

// A linker stores a name that another ends with only once, so names cannot be listed, but only searched for.
bool SymbolNames::mentions(std::string_view text) {
  if (const auto known = mentioned_.find(text); known != mentioned_.end()) return known->second;
  const std::string_view names = table_->all_names();
  const bool found = memmem(names.data(), names.size(), text.data(), text.size()) != nullptr;
  return mentioned_.emplace(text, found).first->second;
}

const std::set<uint64_t>& SymbolNames::serials_of(std::string_view stem) {
  if (!serials_) {
    serials_.emplace();
    for (elf::ByteCursor names(table_->all_names()); !names.rest().empty();) {
      const std::string_view name = names.read_string();
      if (const auto split = split_serial(name.substr(0, name.find(".llvm."))))
        (*serials_)[split->stem].insert(split->serial);
    }
  }
  static const std::set<uint64_t> kNoSerials;
  const auto found = serials_->find(stem);
  return found != serials_->end() ? found->second : kNoSerials;
}

bool SymbolNames::is_gccgo(std::string_view symbol) {
  const size_t dot = symbol.find('.');
  return dot != std::string_view::npos && dot > 0 && !is_mangled(symbol) &&
         may_hold(SourceLanguage::go, "..types") &&
         has_name_ending(fmt::format("{}..types", symbol.substr(0, dot)));
}

// GNAT names a source file after its unit, and gives the unit a flag that counts its elaborations.
bool SymbolNames::is_ada(std::string_view symbol) {
  const bool is_whole_unit = symbol.starts_with("_ada_");
  const size_t end = symbol.find("__");
  if (!is_whole_unit && (end == std::string_view::npos || symbol.starts_with('_'))) return false;
  if (!may_hold(SourceLanguage::ada, "__gnat_")) return false;
  const std::string root(symbol.substr(0, end));
  return is_whole_unit || root == "ada" || root == "system" || root == "gnat" || root == "interfaces" ||
         has_name_ending(root + "_E") || has_name_ending(root + ".adb") || has_name_ending(root + ".ads");
}

const std::set<SourceLanguage>& SymbolNames::source_languages() {
  if (!source_languages_) {
    source_languages_.emplace();
    for (const std::string_view file : table_->source_files()) {
      if (file != "crtstuff.c") source_languages_->insert(language_of_source(file));
    }
    source_languages_->erase(SourceLanguage::unknown);
  }
  return *source_languages_;
}

// Searching the names of a large program takes milliseconds, so it is done only if it lists no sources.
bool SymbolNames::may_hold(SourceLanguage language, std::string_view mark) {
  return source_languages().empty() ? mentions(mark) : source_languages().contains(language);
}

std::optional<std::string> SymbolNames::as_modula2(std::string_view symbol) {
  for (size_t end = symbol.find('_'); end > 0 && end < kMaxPrefixSize; end = symbol.find('_', end + 1)) {
    if (!may_hold(SourceLanguage::modula2, "_M2_")) break;
    const std::string_view module = symbol.substr(0, end);
    if (has_name_ending(fmt::format("_M2_{}_init", module))) return modula2_name(symbol, module);
  }
  return std::nullopt;
}

std::optional<std::string> SymbolNames::as_objc(std::string_view symbol, bool in_objc_file) {
  if (!symbol.starts_with("_i_") && !symbol.starts_with("_c_")) return std::nullopt;
  // A class may have underscores in its name. Each runtime has a symbol for it.
  const std::string_view rest = symbol.substr(3, kMaxPrefixSize);
  for (size_t end = rest.rfind('_'); end != std::string_view::npos && end > 0;
       end = rest.rfind('_', end - 1)) {
    const std::string name(rest.substr(0, end));
    if (has_name_ending("__objc_class_name_" + name) || has_name_ending("_OBJC_CLASS_" + name) ||
        (in_objc_file && end == rest.find('_', 1))) {
      return objc_name(symbol, name);
    }
  }
  return std::nullopt;
}

// A function's stamp changes with any edit above it, so namesakes are counted instead: loop, loop#2.
std::optional<Function> SymbolNames::as_ocaml(std::string_view symbol) {
  if (!symbol.starts_with("caml") || symbol.starts_with("caml_")) return std::nullopt;
  const auto split = split_serial(symbol);
  const std::string_view stem = split ? split->stem : symbol;
  for (size_t end = std::min(stem.size(), kMaxPrefixSize); --end > std::string_view("caml").size();) {
    const size_t separator = stem.substr(end).starts_with("__") ? 2 : stem[end] == '.' || stem[end] == '$';
    if (separator == 0 || !has_name_ending(fmt::format("{}code_begin", stem.substr(0, end + separator))))
      continue;
    Function function{.name = ocaml_name(stem, end)};
    if (!split) return function;
    const std::set<uint64_t>& stamps = serials_of(stem);
    const auto earlier = std::distance(stamps.begin(), stamps.lower_bound(split->serial));
    if (earlier > 0 || stem.substr(end + separator) == "fun")
      function.name += fmt::format("#{}", earlier + 1);
    return function;
  }
  return std::nullopt;
}

Function SymbolNames::as_mangled(std::string_view symbol) {
  Function function = demangle(symbol);
  // Only their hashes tell the closures of one Rust function apart.
  if (const auto closure = split_serial(symbol); closure && serials_of(closure->stem).size() > 1)
    function.name += fmt::format("#{:06x}", closure->serial >> 40U);
  return function;
}

Function SymbolNames::function_of(std::string_view symbol, std::string_view source) {
  if (is_mangled(symbol)) return as_mangled(symbol);
  const SourceLanguage language = language_of_source(source);
  if (language == SourceLanguage::c_family) return {.name = std::string(symbol)};
  if (auto function = zig_instance(symbol)) return std::move(*function);
  if (auto function = as_ocaml(symbol)) return std::move(*function);
  if (is_gccgo(symbol)) return {.name = gccgo_name(symbol)};
  if (language == SourceLanguage::ada || is_ada(symbol)) return ada_function(without_nested_number(symbol));
  if (auto name = as_objc(symbol, language == SourceLanguage::objc)) return {.name = std::move(*name)};
  if (auto name = as_modula2(symbol)) return {.name = std::move(*name)};

  if (language == SourceLanguage::fortran || language == SourceLanguage::modula2)
    symbol = without_nested_number(symbol);
  // Fortran compilers append an underscore to a procedure outside any module. The main program is MAIN__.
  if (symbol.ends_with('_') && !symbol.starts_with('_') && symbol != "MAIN__" &&
      (language == SourceLanguage::fortran || source_languages() == std::set{SourceLanguage::fortran})) {
    symbol.remove_suffix(1);
  }
  return {.name = std::string(symbol)};
}

}  // namespace prof::symbols
