#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/base/id_counter.h"
#include "collector/base/process_maps.h"
#include "collector/capture/events.h"
#include "collector/symbols/names.h"
#include "collector/unwinding/address_space.h"

namespace prof::recording {

// A device and an inode, with the time of its last change, which tells it from a later file of that number.
using FileVersion = std::tuple<dev_t, ino_t, time_t, long>;

// What a mapping's tag stands for.
struct CatalogModule {
  std::string path;
  std::string build_id;
  const unwinding::UnwindModule* file = nullptr;  // null if it could not be opened, or has been closed
  uint64_t bias = 0;                // if it could not be opened: a frame's address less its ELF address
  symbols::ProgramFolders folders;  // held as long as the file
  bool is_profiler = false;
  bool holds_interpreter = false;
  ModuleId id = kNone;              // given on its first frame
  bool is_with_symbolizer = false;  // the Symbolizer has had the file since it was last opened
};

// Opens each file that processes map, once, and keeps it while they do: it may be deleted or replaced at any
// time. A file that is closed and mapped again has the tag that it had, unless it has been forgotten. No tag
// passes to another file.
class ModuleCatalog {
 public:
  // Of the closed files that had frames, at least so many are remembered.
  static constexpr size_t kClosedFilesKept = 1024;

  // A file that a process sent, for a ModuleLoaded to name.
  void offer(capture::ModuleFileSent sent);

  // `pid` is that of the process in our namespace, or 0.
  unwinding::CodeMapping map(pid_t pid, const capture::ModuleLoaded& loaded);
  unwinding::CodeMapping map(pid_t pid, const MapsEntry& entry);

  CatalogModule& module(uint32_t tag) { return modules_.at(tag); }
  std::string name_of(uint32_t tag) const;

  // Closes the files that no address space holds any more. Returns those that the Symbolizer must close too.
  std::vector<ModuleId> close_unused();
  // Forgets the files that were closed longest ago. Returns those that the Symbolizer must forget too.
  std::vector<ModuleId> forget_closed();
  size_t size() const { return modules_.size(); }

 private:
  using FileKey = std::pair<uint64_t, uint64_t>;  // device and inode
  struct OpenFile {
    std::shared_ptr<unwinding::UnwindModule> file;
    std::optional<uint32_t> tag;  // given when it is first mapped
    std::optional<int64_t> unused_since_ns;
    bool awaits_mapping = false;  // it was offered, and the event that names it is on its way
    symbols::ProgramFolders offered_folders;
  };

  struct UnopenedFile {
    uint32_t tag = 0;
    // It points to nothing, and only counts the mappings. It is empty once there are none.
    std::shared_ptr<unwinding::UnwindModule> mappings;
  };

  uint32_t add(CatalogModule module);
  void map_unopened(CatalogModule module, unwinding::CodeMapping& mapping);
  bool retire(uint32_t tag, std::vector<ModuleId>& named);
  uint32_t tag_of(pid_t pid, const std::shared_ptr<unwinding::UnwindModule>& file, CatalogModule module);
  static symbols::ProgramFolders find_folders(pid_t pid, const OpenFile& open, const std::string& path);
  bool is_worth_keeping(const OpenFile& open) const;
  void close(const OpenFile& open, std::vector<ModuleId>& named);
  std::shared_ptr<unwinding::UnwindModule> open_once(const Descriptor& file);
  std::shared_ptr<unwinding::UnwindModule> find_file(pid_t pid, const capture::ModuleLoaded& loaded);
  const std::shared_ptr<unwinding::UnwindModule>& vdso();
  unwinding::CodeMapping mapping_of(pid_t pid, std::shared_ptr<unwinding::UnwindModule> file,
                                    const capture::ModuleLoaded& loaded);

  std::map<FileKey, std::weak_ptr<unwinding::UnwindModule>> files_;
  std::map<std::string, std::weak_ptr<unwinding::UnwindModule>> by_build_id_;
  std::map<const unwinding::UnwindModule*, OpenFile> open_;
  std::map<FileVersion, uint32_t> closed_tags_;
  // By path, build id and bias.
  std::map<std::tuple<std::string, std::string, uint64_t>, UnopenedFile> unopened_;
  std::unordered_map<uint32_t, CatalogModule> modules_;  // by tag
  std::vector<uint32_t> closed_;                         // tags, the one closed longest ago first
  IdCounter tags_;
  std::shared_ptr<unwinding::UnwindModule> vdso_;
};

}  // namespace prof::recording
