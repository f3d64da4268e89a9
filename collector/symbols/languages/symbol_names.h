#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collector/symbols/languages/source_language.h"
#include "collector/symbols/symbol_table.h"

namespace prof::symbols {

// Gives the symbols of one module their source names. Many compilers make symbols that a C function could
// have too, such as geo__refine. So those are decoded only where the source file, or another symbol that the
// same compiler always makes, shows the language.
class SymbolNames {
 public:
  // The table must outlive the object, and be complete before the first call.
  explicit SymbolNames(const SymbolTable& table) : table_(&table) {}

  // Whether the symbol is of a package that gccgo compiled.
  bool is_gccgo(std::string_view symbol);
  // Fills in the name and signature of a symbol without its clone suffix. `source` is the file that defines
  // the function, or empty.
  Function function_of(std::string_view symbol, std::string_view source = "");

 private:
  bool mentions(std::string_view text);
  bool has_name_ending(std::string text) { return mentions(text += '\0'); }
  const std::set<SourceLanguage>& source_languages();
  bool may_hold(SourceLanguage language, std::string_view mark);
  const std::set<uint64_t>& serials_of(std::string_view stem);

  bool is_ada(std::string_view symbol);
  std::optional<std::string> as_modula2(std::string_view symbol);
  std::optional<std::string> as_objc(std::string_view symbol, bool in_objc_file);
  std::optional<Function> as_ocaml(std::string_view symbol);
  Function as_mangled(std::string_view symbol);

  const SymbolTable* table_;
  std::map<std::string, bool, std::less<>> mentioned_;
  std::optional<std::unordered_map<std::string_view, std::set<uint64_t>>> serials_;  // by stem
  std::optional<std::set<SourceLanguage>> source_languages_;
};

}  // namespace prof::symbols
