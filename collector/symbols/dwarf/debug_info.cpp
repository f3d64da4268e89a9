#include "collector/symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include <cerrno>

#include "collector/base/shortage.h"
#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

std::vector<std::string> sections_for_symbols() {
  return {"info", "abbrev",      "aranges", "line",   "line_str",
          "str",  "str_offsets", "addr",    "ranges", "rnglists"};
}

bool is_special_file(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  return exists(status) && !is_regular_file(status);
}

// Compilers list a function's entry first, before any cold part.
void set_extent(Function& function, Dwarf_Die entry) {
  visit_code_ranges(entry, [&](uint64_t start, uint64_t end) {
    if (function.start != 0) return;
    function.start = start;
    function.size = end - start;
  });
}

}  // namespace

DebugInfo::DebugInfo(const elf::ElfFile& file, std::filesystem::path directory,
                     const elf::ElfFile* supplement, std::vector<std::string>& warnings)
    : supplement_(supplement != nullptr
                      ? std::make_unique<elf::DwarfFile>(*supplement, sections_for_symbols())
                      : nullptr),
      file_(file, sections_for_symbols()),
      directory_(std::move(directory)),
      warnings_(&warnings) {
  if (!usable() || !supplement_ || supplement_->handle() == nullptr) return;
  supplement_->need_all_units();
  dwarf_setalt(file_.handle(), supplement_->handle());
}

SymbolizedFrames DebugInfo::frames_at(uint64_t address) {
  const auto unit = units_.find(address);
  if (!unit) return {};
  SymbolizedFrames frames;
  ScopeIndex& scopes = scopes_of(*unit);
  for (const Dwarf_Die& scope : scopes.find(address)) {
    // An inlined call records where its caller was.
    if (!frames.empty()) {
      frames.back().file = sources_.path_in(scope, DW_AT_call_file);
      frames.back().line = static_cast<uint32_t>(number_attribute(scope, DW_AT_call_line));
    }
    frames.push_back({names_.of(scope)});
    if (frames.size() == 1) set_extent(frames.front().function, scope);
  }
  if (frames.empty()) frames.emplace_back();
  // libdw mixes the rows of dropped code with the true ones, and cannot say which are which.
  if (!scopes.is_within_discarded_code(address)) sources_.set_position(frames.back(), *unit, address);
  return frames;
}

ScopeIndex& DebugInfo::scopes_of(Dwarf_Die unit) {
  const auto found = scopes_.find(unit.cu);
  if (found != scopes_.end()) return found->second;
  return scopes_.try_emplace(unit.cu, split_root_of(unit).value_or(unit)).first->second;
}

std::optional<Dwarf_Die> DebugInfo::split_root_of(Dwarf_Die skeleton) {
  const char* name = string_attribute(skeleton, DW_AT_dwo_name);
  if (name == nullptr) name = string_attribute(skeleton, DW_AT_GNU_dwo_name);
  if (name == nullptr) return std::nullopt;

  // libdw opens these two paths itself, and would wait for ever on a FIFO. It checks the unit's id.
  const char* built_in = string_attribute(skeleton, DW_AT_comp_dir);
  const std::string as_built = directory_ / (built_in != nullptr ? built_in : "") / name;
  Dwarf_Die root = {};
  errno = 0;
  if (!is_special_file(directory_ / name) && !is_special_file(as_built)) {
    dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, &root, nullptr, nullptr, nullptr);
  }
  if (root.cu == nullptr) {
    note_if_shortage(errno);
    warnings_->push_back("inlined functions are missing: " + as_built +
                         " is absent, unreadable or from another build");
    return std::nullopt;
  }
  elf::throw_when_out_of_memory(dwarf_cu_getdwarf(root.cu));
  sources_.add_split_unit(root, skeleton);
  return root;
}

}  // namespace prof::symbols
