#include "collector/symbols/dwarf/function_names.h"

#include <dwarf.h>
#include <fmt/format.h>

#include <filesystem>

#include "collector/symbols/demangle.h"
#include "collector/symbols/dwarf/entries.h"
#include "collector/symbols/languages/manglings.h"
#include "collector/symbols/languages/source_language.h"

namespace prof::symbols {
namespace {

// Of lambdas within lambdas.
constexpr int kMaxFunctionNesting = 16;

// How a language's functions are named where they have no mangled name.
enum class Naming : uint8_t { bare, scoped, dotted, d, ada, fortran, go };

Naming naming_of(uint64_t language) {
  // elfutils 0.188 has no names for these.
  constexpr uint64_t kZig = 0x27;
  constexpr uint64_t kC17 = 0x2c;
  constexpr uint64_t kFortran18 = 0x2d;
  constexpr uint64_t kAda2005 = 0x2e;
  constexpr uint64_t kAda2012 = 0x2f;
  constexpr uint64_t kC23 = 0x3e;
  constexpr uint64_t kFortran23 = 0x3f;
  // clang-format off
  switch (language) {
    case DW_LANG_C89: case DW_LANG_C: case DW_LANG_C99: case DW_LANG_C11: case kC17: case kC23:
    case DW_LANG_ObjC: case DW_LANG_Modula2: case DW_LANG_Mips_Assembler:
      return Naming::bare;
    case DW_LANG_Ada83: case DW_LANG_Ada95: case kAda2005: case kAda2012:
      return Naming::ada;
    case DW_LANG_Fortran77: case DW_LANG_Fortran90: case DW_LANG_Fortran95: case DW_LANG_Fortran03:
    case DW_LANG_Fortran08: case kFortran18: case kFortran23:
      return Naming::fortran;
    case DW_LANG_Swift: case kZig: return Naming::dotted;
    case DW_LANG_D: return Naming::d;
    case DW_LANG_Go: return Naming::go;
    default: return Naming::scoped;
  }
  // clang-format on
}

Dwarf_Die unit_root_of(Dwarf_Die entry) {
  Dwarf_Die root;
  return dwarf_diecu(&entry, &root, nullptr, nullptr) != nullptr ? root : entry;
}

// Such as Zig's "geo.Mesh.refine" for "refine".
bool is_qualified_form(std::string_view linkage, std::string_view bare) {
  return linkage.size() > bare.size() && linkage.ends_with(bare) &&
         linkage[linkage.size() - bare.size() - 1] == '.';
}

// gcc only guesses such a name from the symbol, and takes any underscore for the end of the class.
bool is_exact_objc_name(std::string_view name, Dwarf_Die entry) {
  if (!name.starts_with("-[") && !name.starts_with("+[")) return false;
  const char* producer = string_attribute(unit_root_of(entry), DW_AT_producer);
  return producer == nullptr || !std::string_view(producer).starts_with("GNU");
}

}  // namespace

struct FunctionNames::Declared {
  Dwarf_Die entry;  // the declaration
  std::string_view linkage;
  std::string_view bare;
  uint64_t language = 0;
};

FunctionNames::Declared FunctionNames::read_declaration(const std::vector<Dwarf_Die>& chain) {
  Declared declared{chain.back()};
  for (const Dwarf_Die& link : chain) {
    if (declared.linkage.empty()) declared.linkage = name_attribute(link, DW_AT_linkage_name);
    if (declared.linkage.empty()) declared.linkage = name_attribute(link, DW_AT_MIPS_linkage_name);
    if (declared.bare.empty()) declared.bare = name_attribute(link);
  }
  return declared;
}

std::string_view FunctionNames::symbol_of(Dwarf_Die entry) {
  const Declared declared = read_declaration(tree_->chain_of(entry));
  return declared.linkage.empty() ? declared.bare : declared.linkage;
}

// NOLINTNEXTLINE(misc-no-recursion)
void FunctionNames::name_by_scopes(DwarfName& name, const Declared& declared, std::string_view separator,
                                   int nesting) {
  std::string text;
  const auto add = [&](std::string_view part) { text.append(part).append(separator); };
  const Function* host = nullptr;
  std::vector<Dwarf_Die> scopes = tree_->scopes_of(declared.entry);
  for (size_t i = 1; i < scopes.size(); ++i) {
    const std::string_view part = name_attribute(scopes[i]);
    const int tag = dwarf_tag(&scopes[i]);
    if (tag == DW_TAG_subprogram) {
      text.clear();
      host = nesting < kMaxFunctionNesting ? &name_within(scopes[i], nesting + 1).function : nullptr;
      if (host != nullptr) add(host->name);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_module) {
      add(part.empty() ? "(anonymous namespace)" : part);
    } else if (const size_t number = lambdas_.of_type(scopes[i], scopes[i - 1])) {
      add(fmt::format("{{lambda#{}}}", number));
      name.rank = NameRank::better;
    } else if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
      add(part.empty() ? "{unnamed type}" : lambdas_.with_arguments_numbered(std::string(part), scopes[i]));
    }
  }
  text += lambdas_.with_arguments_numbered(std::string(without_clone_suffix(declared.bare)), declared.entry);
  const size_t number = scopes.size() == 1 ? lambdas_.of_bare_operator(declared.entry, scopes[0]) : 0;
  if (number != 0) text += fmt::format("#{}", number);
  if (name.rank == NameRank::equal && (host != nullptr || number != 0 || text.find('<') != std::string::npos))
    name.rank = NameRank::worse;
  // The host's parameters tell the lambdas of its overloads apart.
  if (host != nullptr && !host->signature.empty())
    name.function.signature = host->signature + text.substr(host->name.size());
  name.function.name = std::move(text);
}

// Rust's older mangling calls every closure "{{closure}}". The scopes have what the newer one says:
// "{closure#1}", "{async_block#0}".
void FunctionNames::number_rust_closures(DwarfName& name, const Declared& declared) {
  constexpr std::string_view kClosure = "{{closure}}";
  std::string& text = name.function.name;
  size_t at = text.rfind(kClosure);
  if (at == std::string::npos) return;
  std::vector<Dwarf_Die> scopes = tree_->scopes_of(declared.entry);
  for (scopes.push_back(declared.entry); at != std::string::npos && !scopes.empty(); scopes.pop_back()) {
    std::string_view part = name_attribute(scopes.back());
    part = part.substr(0, part.find('<'));
    if (!part.starts_with('{') || part.starts_with("{impl") || part.starts_with("{constant")) continue;
    text.replace(at, kClosure.size(), part);
    name.rank = NameRank::better;
    at = at == 0 ? std::string::npos : text.rfind(kClosure, at - 1);
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
void FunctionNames::name_by_language(DwarfName& name, const Declared& declared, int nesting) {
  const std::string_view bare = without_clone_suffix(declared.bare);
  std::string& text = name.function.name;
  const Naming naming = naming_of(declared.language);
  const auto prefer = [&](Function function) {
    text = std::move(function.name);
    name.function.signature = std::move(function.signature);
    name.rank = NameRank::better;
  };
  Dwarf_Die entry = declared.entry;
  const bool is_extern_c =
      naming == Naming::d && !is_mangled(declared.linkage) && dwarf_hasattr(&entry, DW_AT_external) != 0;
  if (naming == Naming::ada) {
    prefer(ada_function(bare));
  } else if (naming == Naming::go) {
    // gccgo marks with "g." a name that it had to encode.
    const bool is_encoded = declared.bare.starts_with("g.") && declared.bare.find('_') != std::string::npos &&
                            declared.bare.find('.', 2) != std::string::npos;
    text = !declared.linkage.empty() ? gccgo_name(declared.linkage)
           : is_encoded              ? gccgo_name(declared.bare.substr(2))
                                     : std::string(without_clone_suffix(declared.bare, Language::go));
  } else if (is_qualified_form(declared.linkage, declared.bare)) {
    prefer(zig_instance(declared.linkage).value_or(Function{.name = std::string(declared.linkage)}));
  } else if (is_exact_objc_name(bare, entry)) {
    prefer({.name = std::string(bare)});
  } else if (naming == Naming::fortran && bare.find('.') != std::string::npos) {
    text = demangle(bare).name;  // an OpenMP region, named after its host's symbol
  } else if (naming == Naming::bare || is_extern_c) {
    // gm2 12 calls its language C.
    const bool is_modula2 = language_of_source(name.function.file) == SourceLanguage::modula2;
    text = is_modula2 ? modula2_name(name.symbol, std::filesystem::path(name.function.file).stem().native())
                      : std::string(bare);
  } else {
    if (naming != Naming::scoped) name.rank = NameRank::better;
    name_by_scopes(name, declared, naming == Naming::dotted || naming == Naming::d ? "." : "::", nesting);
  }
}

const DwarfName& FunctionNames::name_within(Dwarf_Die entry, int nesting) {  // NOLINT(misc-no-recursion)
  const Dwarf_Die instance = entry;
  // All inlined calls of a function share what their origin says.
  if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) entry = tree_->origin_of(entry).value_or(entry);
  const auto [found, added] = names_.try_emplace(entry.addr);
  DwarfName& name = found->second;
  if (!added) return name;

  const std::vector<Dwarf_Die> chain = tree_->chain_of(entry);
  Declared declared = read_declaration(chain);
  name.symbol = declared.linkage.empty() ? declared.bare : declared.linkage;
  name.declaration = declared.entry.addr;
  Function& function = name.function;
  // In C a linkage name is an assembler name, such as __GI___libc_read.
  const bool has_mangled = is_mangled(declared.linkage);
  if (has_mangled) function = demangle(without_clone_suffix(declared.linkage));
  for (const Dwarf_Die& link : chain) {
    if (function.file.empty()) function.file = sources_->path_in(link, DW_AT_decl_file);
    if (function.line == 0) function.line = static_cast<uint32_t>(number_attribute(link, DW_AT_decl_line));
  }
  // gcc gives no linkage name to a function that other units cannot call, and libiberty cannot read them all.
  if (has_mangled && !is_mangled(function.name)) {
    if (function.signature.empty()) number_rust_closures(name, declared);
  } else if (!declared.bare.empty()) {
    // Link-time optimisation mixes languages in a unit, and dwz makes units that have none.
    declared.language = number_attribute(unit_root_of(declared.entry), DW_AT_language);
    if (declared.language == 0) declared.language = number_attribute(unit_root_of(instance), DW_AT_language);
    name_by_language(name, declared, nesting);
  }
  return name;
}

}  // namespace prof::symbols
