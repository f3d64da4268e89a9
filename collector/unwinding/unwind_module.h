#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "collector/base/address.h"
#include "collector/base/descriptor.h"

namespace prof {

class ElfImage;
class RuleTable;

// What the unwinder knows of one ELF file. All processes that map the file can share it, on one thread.
// It keeps one descriptor, reads only what it needs when it needs it, and never opens another file.
class UnwindModule {
 public:
  // Reads only the headers. Null unless `file` is an ELF program or library for this architecture.
  static std::shared_ptr<UnwindModule> open(Descriptor file);

  explicit UnwindModule(std::unique_ptr<ElfImage> image);
  ~UnwindModule();

  const std::string& build_id() const;  // hex; empty if there is none
  const Descriptor& file() const;

  // Run-time address less ELF address, for an executable mapping of [start, end) from `offset`.
  // Nothing if no segment of the file lies there.
  std::optional<uint64_t> load_bias(RuntimeAddress start, RuntimeAddress end, FileOffset offset) const;

  const ElfImage& image() const { return *image_; }
  RuleTable& rules() { return *rules_; }

 private:
  std::unique_ptr<ElfImage> image_;
  std::unique_ptr<RuleTable> rules_;
};

}  // namespace prof
