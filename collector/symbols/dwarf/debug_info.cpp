#include "collector/symbols/dwarf/debug_info.h"

#include <dwarf.h>
#include <sys/stat.h>

#include <cerrno>

#include "collector/base/shortage.h"
#include "collector/symbols/dwarf/entries.h"
#include "collector/symbols/dwarf/function_names.h"
#include "collector/symbols/dwarf/scope_index.h"
#include "collector/symbols/dwarf/source_files.h"
#include "collector/symbols/dwarf/unit_index.h"
#include "collector/symbols/paths.h"

namespace prof {
namespace {

bool is_special_file(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

class LibdwDebugInfo final : public DebugInfo {
 public:
  LibdwDebugInfo(std::unique_ptr<DwarfFile> file, std::unique_ptr<DwarfFile> supplement,
                 const std::string& path, std::vector<std::string>& warnings)
      : supplement_(std::move(supplement)),
        file_(std::move(file)),
        directory_(directory_of(resolve_links(path))),
        warnings_(&warnings) {}

  NamedFrames frames_at(uint64_t address) override {
    const auto unit = units_.find(address);
    if (!unit) return {};
    NamedFrames frames;
    ScopeIndex& scopes = scopes_of(*unit);
    for (const Dwarf_Die& scope : scopes.find(address)) {
      // An inlined call records where its caller was.
      if (!frames.empty()) {
        frames.back().file = sources_.path_in(scope, DW_AT_call_file);
        frames.back().line = static_cast<uint32_t>(number_attribute(scope, DW_AT_call_line));
      }
      frames.push_back({names_.of(scope)});
    }
    if (frames.empty()) frames.emplace_back();
    // libdw mixes the rows of dropped code with the true ones, and cannot say which are which.
    if (scopes.is_within_discarded_code(address)) return frames;
    SourcePosition position = sources_.position_at(*unit, address);
    frames.back().file = std::move(position.file);
    frames.back().line = position.line;
    return frames;
  }

  bool damaged() const override { return file_->damaged() || (supplement_ && supplement_->damaged()); }

 private:
  ScopeIndex& scopes_of(Dwarf_Die unit) {
    const auto found = scopes_.find(unit.cu);
    if (found != scopes_.end()) return found->second;
    return scopes_.try_emplace(unit.cu, split_root_of(unit).value_or(unit)).first->second;
  }

  std::optional<Dwarf_Die> split_root_of(Dwarf_Die skeleton) {
    const char* name = string_attribute(skeleton, DW_AT_dwo_name);
    if (name == nullptr) name = string_attribute(skeleton, DW_AT_GNU_dwo_name);
    if (name == nullptr) return std::nullopt;

    // libdw opens these two paths itself, and would wait for ever on a FIFO. It checks the unit's id.
    const char* built_in = string_attribute(skeleton, DW_AT_comp_dir);
    const std::string as_built = join_path(join_path(directory_, built_in != nullptr ? built_in : ""), name);
    Dwarf_Die root = {};
    errno = 0;
    if (!is_special_file(join_path(directory_, name)) && !is_special_file(as_built)) {
      dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, &root, nullptr, nullptr, nullptr);
    }
    if (root.cu == nullptr) {
      note_if_shortage(errno);
      warnings_->push_back("inlined functions are missing: " + as_built +
                           " is absent, unreadable or from another build");
      return std::nullopt;
    }
    throw_when_out_of_memory(dwarf_cu_getdwarf(root.cu));
    sources_.add_split_unit(root, skeleton);
    return root;
  }

  std::unique_ptr<DwarfFile> supplement_;
  std::unique_ptr<DwarfFile> file_;
  std::string directory_;
  std::vector<std::string>* warnings_;
  UnitIndex units_{*file_};
  SourceFiles sources_{*file_, supplement_.get()};
  FunctionNames names_{*file_, sources_};
  std::unordered_map<Dwarf_CU*, ScopeIndex> scopes_;
};

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const std::string& path,
                                           const ElfFile* supplement, std::vector<std::string>& warnings) {
  auto dwarf = std::make_unique<DwarfFile>(file);
  if (dwarf->handle() == nullptr) return nullptr;
  std::unique_ptr<DwarfFile> shared;
  if (supplement != nullptr) {
    shared = std::make_unique<DwarfFile>(*supplement);
    shared->need_all_units();
    if (shared->handle() != nullptr) dwarf_setalt(dwarf->handle(), shared->handle());
  }
  return std::make_unique<LibdwDebugInfo>(std::move(dwarf), std::move(shared), path, warnings);
}

}  // namespace prof
