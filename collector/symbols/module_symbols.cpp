#include "collector/symbols/module_symbols.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "collector/base/shortage.h"
#include "collector/base/text.h"
#include "collector/elf/direct_call.h"
#include "collector/elf/plt.h"
#include "collector/elf/truncation_guard.h"
#include "collector/symbols/debug_files.h"

namespace prof::symbols {
namespace {

std::string without_deleted_mark(const std::string& path) {
  constexpr std::string_view kMark = " (deleted)";
  return path.ends_with(kMark) ? path.substr(0, path.size() - kMark.size()) : path;
}

bool holds_dwarf(const elf::ElfFile* file) {
  return file != nullptr && file->debug_section("info") != nullptr;
}

Language language_in_go_table(const elf::GoFunction& function) {
  return function.frame_sizes != 0 ? Language::go : Language::c_family;
}

std::filesystem::path real_folder_of(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::canonical(path, error);
  return (error ? path : resolved).parent_path();
}

}  // namespace

// When memory runs out, drops the DWARF, which takes most of it. During a shortage of memory or descriptors
// sound files seem damaged or absent, so the step's warnings are dropped too.
template <class Step>
void ModuleSymbols::tolerate_shortage(Step step) {
  const uint64_t shortages = shortage_count();
  const size_t earlier_warnings = warnings_.size();
  try {
    step();
  } catch (const std::bad_alloc&) {
    note_if_shortage(ENOMEM);
    debug_info_.reset();
  }
  if (shortage_count() != shortages) warnings_.resize(earlier_warnings);
}

ModuleSymbols::ModuleSymbols(Descriptor file, const std::string& path, const std::string& build_id,
                             const SymbolOptions& options)
    : path_(without_deleted_mark(path)) {
  const elf::TruncationGuard guard;
  tolerate_shortage([&] { open_files(std::move(file), build_id, options); });
  tolerate_shortage([&] { read_symbols(); });
  symbols_.seal();
  if (guard.tripped()) {
    symbols_ = {};
    has_symbols_ = false;
    abandon_files();
  }
}

void ModuleSymbols::open_files(Descriptor file, const std::string& build_id, const SymbolOptions& options) {
  const bool given = static_cast<bool>(file);
  file_ = elf::ElfFile::open(std::move(file), elf::ElfFile::Access::map);
  if (file_ && !build_id.empty() && file_->build_id() != build_id) file_.reset();
  if (given && !file_)
    warnings_.push_back(path_ + " was overwritten or is damaged: its symbols were not read");

  DebugFileFinder finder(options, warnings_);
  const elf::ElfFile* dwarf_file = file_.get();
  std::string dwarf_path = path_;
  if (!holds_dwarf(dwarf_file)) {
    DebugFile found = finder.find_for_module(file_.get(), path_, file_ ? file_->build_id() : build_id);
    debug_file_ = std::move(found.file);
    dwarf_file = debug_file_.get();
    dwarf_path = std::move(found.path);
  }
  if (const elf::ElfFile* either = file_ ? file_.get() : dwarf_file) {
    machine_ = either->header().e_machine;
    is_go_ = elf::is_go_program(*either);
  }
  if (file_) folds_.note_linker_of(*file_);
  if (debug_file_) folds_.note_linker_of(*debug_file_);
  if (!holds_dwarf(dwarf_file)) return;
  const std::filesystem::path folder = real_folder_of(dwarf_path);
  supplement_ = finder.find_supplement(*dwarf_file, folder).file;
  if (!supplement_ && dwarf_file->section(".gnu_debugaltlink") != nullptr) {
    warnings_.push_back("inlined functions are missing: the dwz file of " + dwarf_path + " was not found");
  }
  SplitSearch search{{folder, std::filesystem::path(path_).parent_path()}, {path_, dwarf_path}};
  search.folders.insert(search.folders.end(), options.debug_directories.begin(),
                        options.debug_directories.end());
  if (options.program_folders.beside) search.folders.emplace_back(path_to(*options.program_folders.beside));
  read_dwarf(std::move(search));
}

void ModuleSymbols::read_dwarf(SplitSearch search) {
  debug_info_ = std::make_unique<DebugInfo>(debug_file_ ? *debug_file_ : *file_, std::move(search),
                                            supplement_.get(), warnings_);
  if (!debug_info_->usable()) debug_info_.reset();
}

// The files are mapped anew: libdw has changed libelf's view of them, and their pages count as our memory.
bool ModuleSymbols::release_unused_dwarf() {
  if (!debug_info_ || !debug_info_->is_mostly_unused()) return false;
  const elf::TruncationGuard guard;
  const std::array files{&file_, &debug_file_, &supplement_};
  std::array<std::unique_ptr<elf::ElfFile>, files.size()> fresh;
  for (size_t i = 0; i < files.size(); ++i) {
    const elf::ElfFile* old = files[i]->get();
    if (old == nullptr) continue;
    fresh[i] = elf::ElfFile::open(old->descriptor().duplicate(), elf::ElfFile::Access::map);
    if (!fresh[i] || old->changed()) return false;
  }
  released_ = debug_info_->split_search();
  debug_info_.reset();
  go_table_.reset();
  for (size_t i = 0; i < files.size(); ++i) *files[i] = std::move(fresh[i]);
  if (file_) go_table_ = elf::GoTable::open(*file_);
  return true;
}

void ModuleSymbols::read_symbols() {
  has_symbols_ =
      (debug_file_ && symbols_.add(*debug_file_, SHT_SYMTAB)) || (file_ && symbols_.add(*file_, SHT_SYMTAB));
  if (file_) {
    // A full table normally repeats the exported symbols, but strip -K can leave any part of it.
    symbols_.add(*file_, SHT_DYNSYM);
    if (!has_symbols_) {
      const auto mini = open_mini_debug_info(*file_);
      has_symbols_ = mini && symbols_.add(*mini, SHT_SYMTAB);
    }
    go_table_ = elf::GoTable::open(*file_);
  }
}

void ModuleSymbols::check_files() {
  const auto changed = [](const std::unique_ptr<elf::ElfFile>& file) { return file && file->changed(); };
  if (changed(file_) || changed(debug_file_) || changed(supplement_) ||
      (debug_info_ && debug_info_->changed()))
    abandon_files();
}

void ModuleSymbols::abandon_files() {
  released_.reset();
  debug_info_.reset();
  go_table_.reset();
  supplement_.reset();
  debug_file_.reset();
  file_.reset();
  warnings_.push_back(path_ +
                      " or its debug file changed on disk while in use: some names or lines are missing");
}

SymbolizedFrames ModuleSymbols::frames_at(ElfAddress address, SymbolDetail detail) {
  const elf::TruncationGuard guard;
  SymbolizedFrames frames;
  tolerate_shortage([&] {
    if (released_ && detail == SymbolDetail::lines) {
      read_dwarf(*std::exchange(released_, std::nullopt));
      check_files();
    }
    frames = look_up(address.value, detail);
  });
  if (guard.tripped()) {
    abandon_files();
  } else if (debug_info_ && debug_info_->damaged()) {
    debug_info_.reset();
    if (shortage_count() == 0)
      warnings_.push_back("the debug information of " + path_ + " is damaged: lines are missing");
  } else if (!frames.empty()) {
    return frames;
  }
  return look_up(address.value, detail);
}

CodePart ModuleSymbols::part_of(const CodeSymbol& symbol) {
  const size_t stem = without_clone_suffix(symbol.name, language_of(symbol)).size();
  return {{{symbol.start}, {symbol.start + symbol.size}}, std::string(symbol.name.substr(stem))};
}

std::optional<CodePart> ModuleSymbols::part_at(ElfAddress address) {
  const Function function = frames_at(address, SymbolDetail::symbols).front().function;
  const elf::TruncationGuard guard;
  if (const auto symbol = symbols_.covering(address.value)) return part_of(*symbol);
  const elf::ElfRange range{{function.start}, {function.start + function.size}};
  return range.holds(address.value) ? std::optional(CodePart{range}) : std::nullopt;
}

std::vector<CodePart> ModuleSymbols::family_at(ElfAddress address) {
  const elf::TruncationGuard guard;
  std::vector<CodePart> parts;
  if (const auto symbol = symbols_.covering(address.value)) {
    for (const CodeSymbol& member : symbols_.family_of(*symbol, language_of(*symbol)))
      parts.push_back(part_of(member));
  }
  return parts;
}

std::string ModuleSymbols::function_in_slot(ElfAddress address) {
  const elf::TruncationGuard guard;
  const auto relocation = file_ ? elf::relocation_at(*file_, address) : std::nullopt;
  if (!relocation) return "";
  if (const std::string_view name = elf::symbol_of(*file_, *relocation); !name.empty())
    return names_.function_of(name).name;
  // Elsewhere it is only the first value of a variable.
  const elf::ElfSection* table = file_->section(".got");
  const auto symbol = symbols_.covering(static_cast<uint64_t>(relocation->entry.r_addend));
  return symbol && table != nullptr && table->range().holds(address.value) ? function_of(*symbol, "").name
                                                                           : "";
}

SymbolizedFrames ModuleSymbols::look_up(uint64_t address, SymbolDetail detail) {
  if (auto stub = plt_function_at(address)) return {{std::move(*stub)}};
  DwarfFrames found;
  SymbolizedFrames& frames = found.frames;
  if (debug_info_ && detail == SymbolDetail::lines) found = debug_info_->frames_at(address);
  if (frames.empty()) frames.emplace_back();
  const auto symbol = symbols_.covering(address);
  name_physical(found, symbol, address);
  for (size_t i = 1; i < frames.size(); ++i) {
    if (frames[i].function.start != 0) name_after_copy(frames[i].function);
  }
  // Lines within a function that has no name would be taken for its caller's.
  const auto is_nameless = [](const SymbolizedFrame& frame) { return frame.function.name.empty(); };
  frames.erase(std::ranges::find_if(frames, is_nameless), frames.end());

  // A caller's address is its return address less one.
  frames.back().callee = callee_before(address + 1, detail);
  if (const auto& folded = functions_sharing(symbol, detail); !folded.empty()) mark_folded(found, folded);
  return std::move(frames);
}

// The symbol has the name that callers use, where DWARF has the one in the source: read, not __libc_read.
void ModuleSymbols::name_physical(DwarfFrames& found, const std::optional<CodeSymbol>& covering,
                                  uint64_t address) {
  Function& physical = found.frames.front().function;
  if (auto symbol = covering ? function_of(*covering, physical.file)
                             : function_without_symbol(address, physical.file)) {
    const bool dwarf_tells_more = found.physical != nullptr && found.physical->rank == NameRank::better;
    const bool is_nested =
        symbol->name != physical.name && without_nested_number(symbol->name) == physical.name;
    if (physical.name.empty() || !(dwarf_tells_more || is_nested || is_mangled(symbol->name))) {
      physical.name = std::move(symbol->name);
      physical.signature = std::move(symbol->signature);
    }
    physical.start = symbol->start;
    physical.size = symbol->size;
    physical.unit = std::move(symbol->unit);
  }
  if (physical.name.empty()) physical = unnamed_function_at(address);
}

void ModuleSymbols::name_after_copy(Function& inlined) {
  const uint64_t start = std::exchange(inlined.start, 0);
  const auto symbol = symbols_.covering(start);
  if (!symbol || !functions_sharing(symbol, SymbolDetail::lines).empty()) return;
  const Function& copy = function_of(*symbol, inlined.file);
  if (is_mangled(copy.name)) return;
  inlined.name = copy.name;
  inlined.signature = copy.signature;
}

const std::vector<FoldedFunction>& ModuleSymbols::functions_sharing(const std::optional<CodeSymbol>& symbol,
                                                                    SymbolDetail detail) {
  static const std::vector<FoldedFunction> kNotFolded;
  if (!symbol || (go_table_ && language_of(*symbol) == Language::go)) return kNotFolded;
  return folds_.functions_of(*symbol, file_.get(),
                             detail == SymbolDetail::lines ? debug_info_.get() : nullptr);
}

void ModuleSymbols::mark_folded(DwarfFrames& found, std::vector<FoldedFunction> functions) const {
  SymbolizedFrames& frames = found.frames;
  if (const FoldedFunction* described = found.physical ? find_folded(functions, *found.physical) : nullptr) {
    std::swap(functions.front(), functions[described - functions.data()]);
    // A linker leaves the lines of all the functions at the one address.
    if (folds_.linker_may_fold())
      frames.back() = {.function = frames.back().function, .callee = frames.back().callee};
  } else {
    const Function& physical = frames.front().function;
    frames = {{{.start = physical.start, .size = physical.size}}};
  }
  mark_as_folded(frames.front().function, std::move(functions));
}

// The instruction comes first, since it rules out nearly every call for less than DWARF would cost.
std::string ModuleSymbols::callee_before(uint64_t return_address, SymbolDetail detail) {
  if (!file_) {
    // A debug file has no instructions, so every call site counts.
    const DwarfName* callee =
        debug_info_ && detail == SymbolDetail::lines ? debug_info_->callee_before(return_address) : nullptr;
    return callee != nullptr ? std::string(callee->symbol) : "";
  }
  const auto target = elf::direct_call_target(*file_, return_address);
  if (!target) return "";
  // A stub may lead to a module that is not open, so whether its function is folded is unknown.
  const auto [stub_symbol, added] = stub_symbols_.try_emplace(*target);
  if (added) stub_symbol->second = elf::plt_stub_at(*file_, *target).value_or(elf::PltStub{}).symbol;
  if (!stub_symbol->second.empty() || !debug_info_ || detail != SymbolDetail::lines)
    return stub_symbol->second;

  const auto& functions =
      functions_sharing(symbols_.covering(folds_.past_bare_jump(*target, *file_)), detail);
  const DwarfName* callee = functions.empty() ? nullptr : debug_info_->callee_before(return_address);
  const FoldedFunction* called = callee != nullptr ? find_folded(functions, *callee) : nullptr;
  if (called == nullptr) return "";
  // Within the unit gcc skips its jump, and then the call site names the function that is left.
  const bool may_be_redirected =
      folds_.has_stand_ins(*target) && debug_info_->unit_defines(return_address - 1, called->symbol);
  return may_be_redirected ? "" : called->symbol;
}

std::optional<Function> ModuleSymbols::plt_function_at(uint64_t address) {
  auto stub = file_ ? elf::plt_stub_at(*file_, address) : std::nullopt;
  if (!stub) return std::nullopt;
  if (stub->symbol.empty()) {
    const auto resolver = symbols_.covering(stub->resolver);
    if (!resolver) return std::nullopt;
    stub->symbol = resolver->name;
  }
  Function function = names_.function_of(stub->symbol);
  function.name += "@plt";
  if (!function.signature.empty()) function.signature += "@plt";
  function.start = stub->range.start.value;
  function.size = stub->range.size();
  return function;
}

// For an address that no symbol with a size covers.
std::optional<Function> ModuleSymbols::function_without_symbol(uint64_t address, std::string_view source) {
  if (const auto go = go_table_ ? go_table_->function_at({address}) : std::nullopt; go && !go->name.empty()) {
    return Function{.name = std::string(without_clone_suffix(go->name, language_in_go_table(*go))),
                    .start = go->range.start.value,
                    .size = go->range.size()};
  }
  if (const auto label = label_at(address)) return function_of(*label, source);
  return std::nullopt;
}

// A symbol without a size names an address only if no other function can have begun in between.
std::optional<CodeSymbol> ModuleSymbols::label_at(uint64_t address) {
  auto label = symbols_.preceding_label(address);
  if (!label) return std::nullopt;
  const auto* extent = extents().preceding(address);
  if (extent != nullptr && extent->start > label->start) return std::nullopt;
  label->size = extent != nullptr && label->start < extent->end ? extent->end - label->start : 0;
  return address - label->start < label->size || (has_symbols_ && (file_ || has_assumed_extents_))
             ? label
             : std::nullopt;
}

// A cgo program holds both Go and C, and Go's table tells which is where.
Language ModuleSymbols::language_of(const CodeSymbol& symbol) {
  if (!go_table_ && names_.is_gccgo(symbol.name)) return Language::gccgo;
  if (!go_table_) return is_go_ ? Language::unknown : Language::c_family;
  const auto function = go_table_->function_at({symbol.start});
  return function ? language_in_go_table(*function) : Language::c_family;
}

// `source` is the file that DWARF gives the function, or empty.
const Function& ModuleSymbols::function_of(const CodeSymbol& symbol, std::string_view source) {
  const std::pair key(symbol.start, symbol.name.data());
  if (const auto found = functions_.find(key); found != functions_.end()) return found->second;
  const Language language = language_of(symbol);
  const CodeSymbol original = symbols_.original_of(symbol, language);
  std::string_view name = symbol.name;
  // A clone goes by the best alias of its original: _IO_new_fclose.cold is part of fclose.
  if (original.start != symbol.start && !is_mangled(name)) name = symbols_.covering(original.start)->name;
  name = without_clone_suffix(name, language);
  Function function = language == Language::go
                          ? Function{.name = std::string(name)}
                          : names_.function_of(name, source.empty() ? symbols_.source_of(symbol) : source);
  function.start = original.start;
  function.size = original.size;
  function.unit = symbols_.unit_name(original, function, language);
  return functions_[key] = std::move(function);
}

Function ModuleSymbols::unnamed_function_at(uint64_t address) {
  const auto* extent = extents().find(address);
  const uint64_t start = extent != nullptr ? extent->start : address;
  return {.name = fmt::format("{}+{:#x}", base_name(path_), start),
          .named = false,
          .start = start,
          .size = extent != nullptr ? extent->end - start : 0};
}

const elf::FunctionExtents& ModuleSymbols::extents() {
  if (!extents_) extents_ = file_ ? elf::read_function_extents(*file_) : elf::FunctionExtents();
  return *extents_;
}

}  // namespace prof::symbols
