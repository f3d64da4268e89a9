#include "collector/symbols/module_symbols.h"

#include <fmt/core.h>

#include "collector/base/shortage.h"
#include "collector/symbols/demangle.h"
#include "collector/symbols/elf/debug_files.h"
#include "collector/symbols/elf/go_functions.h"
#include "collector/symbols/elf/plt.h"
#include "collector/symbols/elf/truncation_guard.h"
#include "collector/symbols/paths.h"

namespace prof {
namespace {

std::string without_deleted_mark(const std::string& path) {
  constexpr std::string_view kMark = " (deleted)";
  return path.ends_with(kMark) ? path.substr(0, path.size() - kMark.size()) : path;
}

bool holds_dwarf(const ElfFile* file) {
  return file != nullptr &&
         (file->section(".debug_info") != nullptr || file->section(".zdebug_info") != nullptr);
}

}  // namespace

// Memory that runs out costs the DWARF, which takes most. What is amiss during a shortage is not the files'
// fault.
template <class Step>
void ModuleSymbols::within_means(Step step) {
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
  const TruncationGuard guard;
  within_means([&] { open_files(std::move(file), build_id, options); });
  within_means([&] { read_symbols(); });
  symbols_.seal();
  if (guard.tripped()) {
    symbols_ = {};
    has_symbols_ = false;
    abandon_files();
  }
}

ModuleSymbols::~ModuleSymbols() = default;

void ModuleSymbols::open_files(Descriptor file, const std::string& build_id, const SymbolOptions& options) {
  const bool given = static_cast<bool>(file);
  file_ = ElfFile::open(std::move(file));
  if (file_ && !build_id.empty() && file_->build_id() != build_id) file_.reset();
  if (given && !file_)
    warnings_.push_back(path_ + " was overwritten or is damaged: its symbols were not read");

  DebugFileFinder finder(options, warnings_);
  const ElfFile* dwarf_file = file_.get();
  std::string dwarf_path = path_;
  if (!holds_dwarf(dwarf_file)) {
    DebugFile found = finder.find_for_module(file_.get(), path_, file_ ? file_->build_id() : build_id);
    debug_file_ = std::move(found.file);
    dwarf_file = debug_file_.get();
    dwarf_path = std::move(found.path);
  }
  if (!holds_dwarf(dwarf_file)) return;
  supplement_ = finder.find_supplement(*dwarf_file, dwarf_path).file;
  if (!supplement_ && dwarf_file->section(".gnu_debugaltlink") != nullptr) {
    warnings_.push_back("inlined functions are missing: the dwz file of " + dwarf_path + " was not found");
  }
  debug_info_ = DebugInfo::open(*dwarf_file, dwarf_path, supplement_.get(), warnings_);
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
    is_go_ = file_->section(".go.buildinfo") != nullptr;
  }
}

void ModuleSymbols::check_files() {
  const auto changed = [](const std::unique_ptr<ElfFile>& file) { return file && file->changed(); };
  if (changed(file_) || changed(debug_file_) || changed(supplement_)) abandon_files();
}

void ModuleSymbols::abandon_files() {
  debug_info_.reset();
  supplement_.reset();
  debug_file_.reset();
  file_.reset();
  warnings_.push_back(path_ +
                      " or its debug file changed on disk while in use: some names or lines are missing");
}

NamedFrames ModuleSymbols::frames_at(ElfAddress address, NameDetail detail) {
  const TruncationGuard guard;
  NamedFrames frames;
  within_means([&] { frames = look_up(address.value, detail); });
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

NamedFrames ModuleSymbols::look_up(uint64_t address, NameDetail detail) {
  if (auto stub = name_of_stub(address)) return {{std::move(*stub)}};
  NamedFrames frames;
  if (debug_info_ && detail == NameDetail::lines) frames = debug_info_->frames_at(address);
  if (frames.empty()) frames.emplace_back();

  // The symbol has the name that callers use, where DWARF has the one in the source: read, not __libc_read.
  FunctionName& physical = frames.front().function;
  auto symbol = name_from_symbols(address);
  if (symbol && (physical.name.empty() || !is_mangled(symbol->name))) {
    physical.name = std::move(symbol->name);
    physical.signature = std::move(symbol->signature);
  }
  if (physical.name.empty()) physical = placeholder_name(address);

  // Lines within a function that has no name would be taken for its caller's.
  const auto nameless = std::find_if(frames.begin(), frames.end(),
                                     [](const NamedFrame& frame) { return frame.function.name.empty(); });
  frames.erase(nameless, frames.end());
  return frames;
}

std::optional<FunctionName> ModuleSymbols::name_of_stub(uint64_t address) {
  auto target = file_ ? plt_target_at(*file_, address) : std::nullopt;
  if (!target) return std::nullopt;
  if (target->symbol.empty()) {
    const auto resolver = symbols_.covering(target->resolver);
    if (!resolver) return std::nullopt;
    target->symbol = resolver->name;
  }
  FunctionName stub = demangle(target->symbol);
  stub.name += "@plt";
  if (!stub.signature.empty()) stub.signature += "@plt";
  return stub;
}

std::optional<FunctionName> ModuleSymbols::name_from_symbols(uint64_t address) {
  if (const auto symbol = symbols_.covering(address)) return name_of(*symbol);
  if (is_go_ && file_) {
    const std::string_view name = go_function_at(*file_, address);
    if (!name.empty()) return FunctionName{.name = std::string(name)};
  }
  if (const auto label = label_at(address)) return name_of(*label);
  return std::nullopt;
}

// A symbol without a size names an address only if no other function can have begun in between.
std::optional<CodeSymbol> ModuleSymbols::label_at(uint64_t address) {
  const auto label = symbols_.preceding_label(address);
  if (!label) return std::nullopt;
  const auto* frame = frame_extents().preceding(address);
  if (frame != nullptr && frame->start > label->start) return std::nullopt;
  const bool same_frame = frame != nullptr && address < frame->end;
  return same_frame || (has_symbols_ && file_) ? label : std::nullopt;
}

const FunctionName& ModuleSymbols::name_of(const CodeSymbol& symbol) {
  const auto [found, added] = demangled_.try_emplace(symbol.name.data());
  if (added) {
    std::string_view name = is_go_ ? without_go_suffix(symbol.name) : without_clone_suffix(symbol.name);
    // A clone is named after the definition: _IO_new_fclose.cold is part of fclose.
    if (name != symbol.name && name.starts_with('_') && !is_mangled(name))
      name = symbols_.best_alias_of(name);
    found->second = demangle(name);
  }
  return found->second;
}

FunctionName ModuleSymbols::placeholder_name(uint64_t address) {
  const auto* frame = frame_extents().find(address);
  return {.name = fmt::format("{}+{:#x}", base_name_of(path_), frame != nullptr ? frame->start : address),
          .named = false};
}

const FrameExtents& ModuleSymbols::frame_extents() {
  if (!frame_extents_) frame_extents_ = file_ ? read_frame_extents(*file_) : FrameExtents();
  return *frame_extents_;
}

}  // namespace prof
