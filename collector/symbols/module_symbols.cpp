#include "collector/symbols/module_symbols.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/shortage.h"
#include "collector/base/text.h"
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

Language language_of(const elf::GoFunction& function) {
  return function.frame_sizes != 0 ? Language::go : Language::c_family;
}

// libdw too resolves links before it looks beside a file.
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
  if (!holds_dwarf(dwarf_file)) return;
  const std::filesystem::path folder = real_folder_of(dwarf_path);
  supplement_ = finder.find_supplement(*dwarf_file, folder).file;
  if (!supplement_ && dwarf_file->section(".gnu_debugaltlink") != nullptr) {
    warnings_.push_back("inlined functions are missing: the dwz file of " + dwarf_path + " was not found");
  }
  debug_info_ = std::make_unique<DebugInfo>(*dwarf_file, folder, supplement_.get(), warnings_);
  if (!debug_info_->usable()) debug_info_.reset();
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
  if (changed(file_) || changed(debug_file_) || changed(supplement_)) abandon_files();
}

void ModuleSymbols::abandon_files() {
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
  tolerate_shortage([&] { frames = look_up(address.value, detail); });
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

SymbolizedFrames ModuleSymbols::look_up(uint64_t address, SymbolDetail detail) {
  if (auto stub = plt_function_at(address)) return {{std::move(*stub)}};
  SymbolizedFrames frames;
  if (debug_info_ && detail == SymbolDetail::lines) frames = debug_info_->frames_at(address);
  if (frames.empty()) frames.emplace_back();

  // The symbol has the name that callers use, where DWARF has the one in the source: read, not __libc_read.
  Function& physical = frames.front().function;
  if (auto symbol = function_at(address)) {
    if (physical.name.empty() || !is_mangled(symbol->name)) {
      physical.name = std::move(symbol->name);
      physical.signature = std::move(symbol->signature);
    }
    physical.start = symbol->start;
    physical.size = symbol->size;
    physical.unit = std::move(symbol->unit);
  }
  if (physical.name.empty()) physical = unnamed_function_at(address);

  // Lines within a function that has no name would be taken for its caller's.
  const auto is_nameless = [](const SymbolizedFrame& frame) { return frame.function.name.empty(); };
  frames.erase(std::ranges::find_if(frames, is_nameless), frames.end());
  return frames;
}

std::optional<Function> ModuleSymbols::plt_function_at(uint64_t address) {
  auto stub = file_ ? elf::plt_stub_at(*file_, address) : std::nullopt;
  if (!stub) return std::nullopt;
  if (stub->symbol.empty()) {
    const auto resolver = symbols_.covering(stub->resolver);
    if (!resolver) return std::nullopt;
    stub->symbol = resolver->name;
  }
  Function function = demangle(stub->symbol);
  function.name += "@plt";
  if (!function.signature.empty()) function.signature += "@plt";
  function.start = stub->range.start.value;
  function.size = stub->range.size();
  return function;
}

std::optional<Function> ModuleSymbols::function_at(uint64_t address) {
  if (const auto symbol = symbols_.covering(address)) return function_of(*symbol);
  if (const auto go = go_table_ ? go_table_->function_at({address}) : std::nullopt; go && !go->name.empty()) {
    return Function{.name = std::string(without_clone_suffix(go->name, language_of(*go))),
                    .start = go->range.start.value,
                    .size = go->range.size()};
  }
  if (const auto label = label_at(address)) return function_of(*label);
  return std::nullopt;
}

// A symbol without a size names an address only if no other function can have begun in between.
std::optional<CodeSymbol> ModuleSymbols::label_at(uint64_t address) {
  auto label = symbols_.preceding_label(address);
  if (!label) return std::nullopt;
  const auto* extent = extents().preceding(address);
  if (extent != nullptr && extent->start > label->start) return std::nullopt;
  label->size = extent != nullptr && label->start < extent->end ? extent->end - label->start : 0;
  return address - label->start < label->size || (has_symbols_ && file_) ? label : std::nullopt;
}

// A cgo program holds both Go and C, and Go's table tells which is where.
Language ModuleSymbols::language_at(uint64_t address) const {
  if (!go_table_) return is_go_ ? Language::unknown : Language::c_family;
  const auto function = go_table_->function_at({address});
  return function ? language_of(*function) : Language::c_family;
}

const Function& ModuleSymbols::function_of(const CodeSymbol& symbol) {
  const std::pair key(symbol.start, symbol.name.data());
  if (const auto found = functions_.find(key); found != functions_.end()) return found->second;
  const Language language = language_at(symbol.start);
  const CodeSymbol original = symbols_.original_of(symbol, language);
  std::string_view name = symbol.name;
  // A clone goes by the best alias of its original: _IO_new_fclose.cold is part of fclose.
  if (original.start != symbol.start && !is_mangled(name)) name = symbols_.covering(original.start)->name;
  Function function = demangle(without_clone_suffix(name, language));
  function.start = original.start;
  function.size = original.size;
  // Rust, whose symbols have no signature, scatters the instances of one function over its units.
  if (!is_mangled(name) || !function.signature.empty())
    function.unit = symbols_.unit_name(original, language);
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
