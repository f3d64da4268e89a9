#include "collector/session/module_catalog.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

#include "collector/base/output.h"
#include "collector/base/text.h"
#include "collector/recording/process_files.h"
#include "collector/recording/system_clocks.h"

namespace prof {
namespace {

// Every 64-bit process of one kernel has the same vDSO.
Descriptor copy_own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  Descriptor copy(memfd_create("vdso", MFD_CLOEXEC));
  if (!copy || !write_fully(copy.get(), {reinterpret_cast<const char*>(header), size})) return {};
  return copy;
}

CodeMapping generated_code(uint64_t start, uint64_t end) {
  return {{start}, {end}, nullptr, 0, kGeneratedCodeTag};
}

}  // namespace

void ModuleCatalog::offer(Descriptor file) { open_once(file); }

std::shared_ptr<UnwindModule> ModuleCatalog::open_once(const Descriptor& file) {
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const int64_t modified_ns = status.st_mtim.tv_sec % (int64_t{1} << 32) * kSecondNs + status.st_mtim.tv_nsec;
  KnownFile& known = files_[{status.st_dev, status.st_ino}];
  known.idle = false;
  if (known.file && known.size == status.st_size && known.modified_ns == modified_ns) return known.file;

  // The sender's own open file may be O_PATH, or hold a lock. Where we may not open the file, it has to do.
  Descriptor own = reopen(file, O_RDONLY);
  if (!own && errno == EACCES) own = file.duplicate();
  known = {status.st_size, modified_ns, own ? UnwindModule::open(std::move(own)) : nullptr};
  if (known.file && !known.file->build_id().empty()) by_build_id_[known.file->build_id()] = known.file;
  return known.file;
}

const std::shared_ptr<UnwindModule>& ModuleCatalog::vdso() {
  if (!vdso_) vdso_ = UnwindModule::open(copy_own_vdso());
  return vdso_;
}

std::shared_ptr<UnwindModule> ModuleCatalog::find_file(pid_t pid, const ModuleLoaded& loaded) {
  if (loaded.path == shared::kVdsoPath) return vdso();
  const auto is_right = [&](const std::shared_ptr<UnwindModule>& file) {
    return file && (loaded.build_id.empty() || file->build_id() == loaded.build_id);
  };
  const auto sent = files_.find({loaded.device, loaded.inode});
  if (sent != files_.end() && is_right(sent->second.file)) return sent->second.file;
  if (const auto same = by_build_id_.find(loaded.build_id); same != by_build_id_.end()) {
    if (auto file = same->second.lock()) return file;
  }
  const char* base = loaded.path.starts_with('/') ? "root" : "cwd/";
  for (const std::string& path : {fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, loaded.start, loaded.end),
                                  fmt::format("/proc/{}/{}{}", pid, base, loaded.path), loaded.path}) {
    // Without a build id, nothing would tell what the addresses hold by now from what they held.
    if (loaded.build_id.empty() && path.find("/map_files/") != std::string::npos) continue;
    if (auto file = open_once(open_regular_file(path)); is_right(file)) return file;
  }
  return nullptr;
}

CodeMapping ModuleCatalog::map(pid_t pid, const ModuleLoaded& loaded) {
  return mapping_of(find_file(pid, loaded), loaded);
}

CodeMapping ModuleCatalog::map(pid_t pid, const MapsEntry& entry) {
  const ModuleLoaded loaded{
      .start = entry.start, .end = entry.end, .file_offset = entry.file_offset, .path = entry.path};
  if (entry.path == shared::kVdsoPath) return mapping_of(vdso(), loaded);
  if (entry.inode == 0) return generated_code(entry.start, entry.end);
  const Descriptor file = open_mapped_file(pid, entry);
  std::shared_ptr<UnwindModule> module = open_once(file);
  // Compilers that run in the program also keep their code in shared memory and in files that are not ELF.
  if (!module && (file || entry.deleted)) return generated_code(entry.start, entry.end);
  return mapping_of(std::move(module), loaded);
}

CodeMapping ModuleCatalog::mapping_of(std::shared_ptr<UnwindModule> file, const ModuleLoaded& loaded) {
  CodeMapping mapping{{loaded.start}, {loaded.end}};
  const auto bias = file ? file->load_bias(mapping.start, mapping.end, {loaded.file_offset}) : std::nullopt;
  const std::string name(base_name(loaded.path));
  CatalogModule module{
      .path = loaded.path, .build_id = loaded.build_id, .is_profiler = name.starts_with("libprof.so")};
  const auto next_tag = static_cast<uint32_t>(modules_.size());
  if (bias) {
    mapping.bias = *bias;
    mapping.module = module.file = std::move(file);
    module.build_id = module.file->build_id();
    mapping.tag = tags_.try_emplace(module.file.get(), next_tag).first->second;
  } else {
    module.bias = loaded.start - loaded.file_offset;
    mapping.tag = unopened_tags_.try_emplace({loaded.path, module.bias}, next_tag).first->second;
  }
  if (mapping.tag == next_tag) modules_.push_back(std::move(module));
  return mapping;
}

std::string ModuleCatalog::name_of(uint32_t tag) const {
  return tag < modules_.size() ? std::string(base_name(modules_[tag].path)) : "[generated code]";
}

void ModuleCatalog::close_unused() {
  for (auto entry = files_.begin(); entry != files_.end();) {
    KnownFile& known = entry->second;
    const auto tag = tags_.find(known.file.get());
    const bool tagged = tag != tags_.end();
    const bool has_frames = tagged && modules_[tag->second].id != kNone;
    const bool idle = !has_frames && known.file.use_count() <= (tagged ? 2 : 1);
    const bool was_idle = std::exchange(known.idle, idle);
    if (idle && was_idle && tagged) {
      modules_[tag->second] = {};
      tags_.erase(tag);
    }
    entry = idle && was_idle ? files_.erase(entry) : std::next(entry);
  }
  std::erase_if(by_build_id_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace prof
