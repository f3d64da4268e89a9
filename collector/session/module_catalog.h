#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "collector/recording/process_maps.h"
#include "collector/recording/record_parser.h"
#include "collector/unwinding/address_space.h"
#include "collector/unwinding/call_stack.h"

namespace prof {

// The tag of executable memory that no ELF file backs.
inline constexpr uint32_t kGeneratedCodeTag = kUnmappedTag - 1;

// What a mapping's tag stands for.
struct CatalogModule {
  std::string path;
  std::string build_id;
  std::shared_ptr<UnwindModule> file;  // null if it could not be opened
  uint64_t bias = 0;                   // then: a frame's address less its offset in the file
  bool is_profiler = false;
  ModuleId id = kNone;  // given on its first frame
};

// Opens each file that processes map, once, and keeps it: it may be deleted or replaced at any time.
class ModuleCatalog {
 public:
  // A file that a process sent, for a ModuleLoaded to name.
  void offer(Descriptor file);

  // `pid` is that of the process in our namespace, or 0.
  CodeMapping map(pid_t pid, const ModuleLoaded& loaded);
  CodeMapping map(pid_t pid, const MapsEntry& entry);

  CatalogModule& module(uint32_t tag) { return modules_[tag]; }
  std::string name_of(uint32_t tag) const;

  // Closes the files that nobody has mapped since the last call and that no frame lies in.
  void close_unused();

 private:
  using FileKey = std::pair<uint64_t, uint64_t>;  // device and inode
  struct KnownFile {
    int64_t size = 0;
    int64_t modified_ns = 0;
    std::shared_ptr<UnwindModule> file;
    bool idle = false;
  };

  std::shared_ptr<UnwindModule> open_once(const Descriptor& file);
  std::shared_ptr<UnwindModule> find_file(pid_t pid, const ModuleLoaded& loaded);
  const std::shared_ptr<UnwindModule>& vdso();
  CodeMapping mapping_of(std::shared_ptr<UnwindModule> file, const ModuleLoaded& loaded);

  std::map<FileKey, KnownFile> files_;
  std::map<std::string, std::weak_ptr<UnwindModule>> by_build_id_;
  std::map<const UnwindModule*, uint32_t> tags_;
  std::map<std::pair<std::string, uint64_t>, uint32_t> unopened_tags_;  // by path and bias
  std::vector<CatalogModule> modules_;
  std::shared_ptr<UnwindModule> vdso_;
};

}  // namespace prof
