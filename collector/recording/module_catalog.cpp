#include "collector/recording/module_catalog.h"

#include <elf.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "collector/base/clock.h"
#include "collector/base/output.h"
#include "collector/base/proc.h"
#include "collector/base/regular_file.h"
#include "collector/base/text.h"
#include "preload/shared/libraries.h"
#include "preload/shared/session.h"

namespace prof::recording {
namespace {

// A file that is still on disk stays open a little, because a build runs the same compiler again and again.
constexpr int64_t kReuseWaitNs = 2 * kSecondNs;
// Such files may take about half of our descriptors: each needs up to four, with its debug files.
constexpr size_t kDescriptorsForEachSpareFile = 8;

struct stat status_of(const unwinding::UnwindModule& module) {
  struct stat status {};
  fstat(module.file().get(), &status);
  return status;
}

FileVersion version_of(const unwinding::UnwindModule& module) {
  const struct stat status = status_of(module);
  return {status.st_dev, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// Every 64-bit process of one kernel has the same vDSO.
Descriptor copy_own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  Descriptor copy(memfd_create("vdso", MFD_CLOEXEC));
  if (!copy || !write_fully(copy.get(), {reinterpret_cast<const char*>(header), size})) return {};
  return copy;
}

unwinding::CodeMapping generated_code(uint64_t start, uint64_t end) {
  return {.start = {start}, .end = {end}, .kind = unwinding::CodeKind::generated};
}

// Null if it is the folder that the path leads us to. An open folder keeps its file system busy.
std::shared_ptr<Descriptor> unless_ours(std::shared_ptr<Descriptor> folder, const std::string& path) {
  struct stat theirs {};
  struct stat ours {};
  if (!folder || fstat(folder->get(), &theirs) != 0 || !S_ISDIR(theirs.st_mode)) return nullptr;
  const bool same =
      stat(path.c_str(), &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
  return same ? nullptr : std::move(folder);
}

std::shared_ptr<Descriptor> open_folder_of(pid_t pid, const std::string& path) {
  const std::string through_root = fmt::format("/proc/{}/root{}", pid, path);
  return std::make_shared<Descriptor>(open(through_root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

}  // namespace

void ModuleCatalog::offer(capture::ModuleFileSent sent) {
  const auto module = open_once(sent.file);
  if (!module) return;
  OpenFile& open = open_[module.get()];
  open.awaits_mapping = true;
  if (sent.folder) {
    open.offered_folders = {std::make_shared<Descriptor>(std::move(sent.folder)),
                            std::make_shared<Descriptor>(std::move(sent.system_debug))};
  }
}

symbols::ProgramFolders ModuleCatalog::find_folders(pid_t pid, const OpenFile& open,
                                                    const std::string& path) {
  if (!path.starts_with('/')) return {};
  const std::string folder = path.substr(0, path.size() - base_name(path).size());
  symbols::ProgramFolders folders = open.offered_folders;
  if (!folders.beside)
    folders = {open_folder_of(pid, folder), open_folder_of(pid, shared::kSystemDebugDirectory)};
  return {unless_ours(folders.beside, folder),
          unless_ours(folders.system_debug, shared::kSystemDebugDirectory)};
}

std::shared_ptr<unwinding::UnwindModule> ModuleCatalog::open_once(const Descriptor& file) {
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  std::weak_ptr<unwinding::UnwindModule>& known = files_[{status.st_dev, status.st_ino}];
  std::shared_ptr<unwinding::UnwindModule> module = known.lock();
  if (module && !module->elf().changed()) return module;

  // The sender's own open file is O_PATH.
  Descriptor own = reopen(file, O_RDONLY);
  module = own ? unwinding::UnwindModule::open(std::move(own)) : nullptr;
  known = module;
  if (!module) return nullptr;
  open_[module.get()].file = module;
  if (!module->build_id().empty()) by_build_id_[module->build_id()] = module;
  return module;
}

const std::shared_ptr<unwinding::UnwindModule>& ModuleCatalog::vdso() {
  if (!vdso_) vdso_ = unwinding::UnwindModule::open(copy_own_vdso());
  return vdso_;
}

std::shared_ptr<unwinding::UnwindModule> ModuleCatalog::find_file(pid_t pid,
                                                                  const capture::ModuleLoaded& loaded) {
  if (loaded.path == shared::kVdsoPath) return vdso();
  const auto is_right = [&](const std::shared_ptr<unwinding::UnwindModule>& file) {
    return file && (loaded.build_id.empty() || file->build_id() == loaded.build_id);
  };
  const auto sent = files_.find({loaded.device, loaded.inode});
  if (auto file = sent != files_.end() ? sent->second.lock() : nullptr; is_right(file)) return file;
  if (const auto same = by_build_id_.find(loaded.build_id); same != by_build_id_.end()) {
    if (auto file = same->second.lock()) return file;
  }
  const char* base = loaded.path.starts_with('/') ? "root" : "cwd/";
  for (const std::string& path : {fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, loaded.start, loaded.end),
                                  fmt::format("/proc/{}/{}{}", pid, base, loaded.path), loaded.path}) {
    // Another file may be mapped at these addresses by now, and only a build id would show that.
    if (loaded.build_id.empty() && path.find("/map_files/") != std::string::npos) continue;
    if (auto file = open_once(open_regular_file(path)); is_right(file)) return file;
  }
  return nullptr;
}

unwinding::CodeMapping ModuleCatalog::map(pid_t pid, const capture::ModuleLoaded& loaded) {
  return mapping_of(pid, find_file(pid, loaded), loaded);
}

unwinding::CodeMapping ModuleCatalog::map(pid_t pid, const MapsEntry& entry) {
  const capture::ModuleLoaded loaded{
      .start = entry.start,
      .end = entry.end,
      .file_offset = entry.file_offset,
      .path = entry.path,
      .bias = entry.start - entry.file_offset};  // the best guess without the file
  if (entry.path == shared::kVdsoPath) return mapping_of(pid, vdso(), loaded);
  if (entry.inode == 0) return generated_code(entry.start, entry.end);
  const Descriptor file = open_mapped_file(pid, entry);
  std::shared_ptr<unwinding::UnwindModule> module = open_once(file);
  // Compilers that run in the program also keep their code in shared memory and in files that are not ELF.
  if (!module && (file || entry.deleted)) return generated_code(entry.start, entry.end);
  return mapping_of(pid, std::move(module), loaded);
}

unwinding::CodeMapping ModuleCatalog::mapping_of(pid_t pid, std::shared_ptr<unwinding::UnwindModule> file,
                                                 const capture::ModuleLoaded& loaded) {
  unwinding::CodeMapping mapping{{loaded.start}, {loaded.end}};
  const auto bias =
      file ? file->elf().load_bias(mapping.start, mapping.end, {loaded.file_offset}) : std::nullopt;
  const std::string name(base_name(loaded.path));
  CatalogModule module{.path = loaded.path,
                       .build_id = loaded.build_id,
                       .is_profiler = std::ranges::any_of(
                           shared::kLibraries, [&](const char* build) { return name.starts_with(build); })};
  if (bias) {
    mapping.bias = *bias;
    mapping.tag = tag_of(pid, file, std::move(module));
    mapping.module = std::move(file);
  } else {
    module.bias = loaded.bias;
    map_unopened(std::move(module), mapping);
  }
  return mapping;
}

void ModuleCatalog::map_unopened(CatalogModule module, unwinding::CodeMapping& mapping) {
  const auto [entry, is_new] = unopened_.try_emplace({module.path, module.build_id, module.bias});
  UnopenedFile& file = entry->second;
  if (is_new) file.tag = add(std::move(module));
  if (file.mappings.use_count() == 0) {
    file.mappings = {std::make_shared<char>(), nullptr};
    std::erase(closed_, file.tag);
  }
  mapping.tag = file.tag;
  mapping.module = file.mappings;
}

uint32_t ModuleCatalog::add(CatalogModule module) {
  const uint32_t tag = tags_.next([this] {
    IdCounter::Ids tags;
    for (const auto& entry : modules_) tags.insert(entry.first);
    return tags;
  });
  modules_[tag] = std::move(module);
  return tag;
}

uint32_t ModuleCatalog::tag_of(pid_t pid, const std::shared_ptr<unwinding::UnwindModule>& file,
                               CatalogModule module) {
  OpenFile& open = open_[file.get()];
  symbols::ProgramFolders folders =
      open.tag ? symbols::ProgramFolders() : find_folders(pid, open, module.path);
  open = {.file = file, .tag = open.tag};
  if (open.tag) return *open.tag;
  const auto closed = closed_tags_.extract(version_of(*file));
  if (closed && modules_.at(closed.mapped()).build_id == file->build_id()) {
    open.tag = closed.mapped();
    std::erase(closed_, *open.tag);
  } else {
    module.build_id = file->build_id();
    open.tag = add(std::move(module));
  }
  modules_.at(*open.tag).file = file.get();
  modules_.at(*open.tag).folders = std::move(folders);
  return *open.tag;
}

std::string ModuleCatalog::name_of(uint32_t tag) const {
  return std::string(base_name(modules_.at(tag).path));
}

std::vector<ModuleId> ModuleCatalog::close_unused() {
  const int64_t now_ns = monotonic_now_ns();
  std::vector<ModuleId> named;
  for (auto entry = unopened_.begin(); entry != unopened_.end();) {
    UnopenedFile& file = entry->second;
    const bool is_unmapped = file.mappings.use_count() == 1;
    if (is_unmapped) file.mappings.reset();
    entry = is_unmapped && !retire(file.tag, named) ? unopened_.erase(entry) : std::next(entry);
  }
  std::vector<std::pair<int64_t, const unwinding::UnwindModule*>> spare;  // by when they were last used
  std::vector<const unwinding::UnwindModule*> unwanted;
  for (auto& [module, open] : open_) {
    if (open.file.use_count() > 1) continue;
    const int64_t since_ns = open.unused_since_ns.value_or(now_ns);
    open.unused_since_ns = since_ns;
    if (now_ns - since_ns < kReuseWaitNs && is_worth_keeping(open)) {
      spare.emplace_back(since_ns, module);
    } else {
      unwanted.push_back(module);
    }
  }
  if (const size_t most = spare.empty() ? 0 : descriptor_limit() / kDescriptorsForEachSpareFile;
      spare.size() > most) {
    std::ranges::sort(spare, std::greater());
    for (size_t i = most; i < spare.size(); ++i) unwanted.push_back(spare[i].second);
  }
  if (unwanted.empty()) return named;
  for (const unwinding::UnwindModule* module : unwanted) close(open_.extract(module).mapped(), named);
  std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
  std::erase_if(by_build_id_, [](const auto& entry) { return entry.second.expired(); });
  return named;
}

// Only a file with frames is costly to read again. A deleted file is closed at once, to free its disk space.
bool ModuleCatalog::is_worth_keeping(const OpenFile& open) const {
  if (open.awaits_mapping) return true;
  if (!open.tag) return false;
  const CatalogModule& module = modules_.at(*open.tag);
  return (module.id != kNone || module.is_profiler) && status_of(*open.file).st_nlink != 0;
}

void ModuleCatalog::close(const OpenFile& open, std::vector<ModuleId>& named) {
  // A file that was written to while it was open is no longer the one that was named.
  if (open.tag && retire(*open.tag, named) && !open.file->elf().changed())
    closed_tags_[version_of(*open.file)] = *open.tag;
}

// Returns whether the tag is remembered. Nothing refers to one that no frame has had.
bool ModuleCatalog::retire(uint32_t tag, std::vector<ModuleId>& named) {
  CatalogModule& module = modules_.at(tag);
  if (module.id == kNone && !module.is_profiler) {
    modules_.erase(tag);
    return false;
  }
  module.file = nullptr;
  module.folders = {};
  if (std::exchange(module.is_with_symbolizer, false)) named.push_back(module.id);
  closed_.push_back(tag);
  return true;
}

std::vector<ModuleId> ModuleCatalog::forget_closed() {
  std::vector<ModuleId> named;
  // Many at a time, since each time takes a search of the tables.
  if (closed_.size() < kClosedFilesKept + kClosedFilesKept / 8) return named;
  const auto kept = closed_.end() - kClosedFilesKept;
  for (auto tag = closed_.begin(); tag != kept; ++tag) {
    if (const ModuleId id = modules_.extract(*tag).mapped().id; id != kNone) named.push_back(id);
  }
  closed_.erase(closed_.begin(), kept);
  std::erase_if(closed_tags_, [this](const auto& entry) { return !modules_.contains(entry.second); });
  std::erase_if(unopened_, [this](const auto& entry) { return !modules_.contains(entry.second.tag); });
  return named;
}

}  // namespace prof::recording
