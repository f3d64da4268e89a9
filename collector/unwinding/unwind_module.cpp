#include "collector/unwinding/unwind_module.h"

#include <algorithm>

#include "collector/unwinding/elf_image.h"
#include "collector/unwinding/rule_table.h"

namespace prof {

std::shared_ptr<UnwindModule> UnwindModule::open(Descriptor file) {
  std::unique_ptr<ElfImage> image = ElfImage::open(std::move(file));
  return image ? std::make_shared<UnwindModule>(std::move(image)) : nullptr;
}

UnwindModule::UnwindModule(std::unique_ptr<ElfImage> image)
    : image_(std::move(image)), rules_(std::make_unique<RuleTable>(*image_)) {}

UnwindModule::~UnwindModule() = default;

const std::string& UnwindModule::build_id() const { return image_->build_id(); }

const Descriptor& UnwindModule::file() const { return image_->file(); }

std::optional<uint64_t> UnwindModule::load_bias(RuntimeAddress start, RuntimeAddress end,
                                                FileOffset offset) const {
  // lld packs several segments into one page of the file, so the offset alone does not tell which this is.
  const Elf64_Phdr* best = nullptr;
  std::pair<bool, uint64_t> best_score;
  for (const Elf64_Phdr& segment : image_->segments()) {
    const uint64_t from = std::max(segment.p_offset, offset.value);
    const uint64_t to =
        std::min(segment.p_offset + segment.p_filesz, offset.value + (end.value - start.value));
    const std::pair score((segment.p_flags & PF_X) != 0, to - from);
    if (segment.p_type == PT_LOAD && from < to && score > best_score) {
      best = &segment;
      best_score = score;
    }
  }
  if (best == nullptr) return std::nullopt;
  return start.value - offset.value - (best->p_vaddr - best->p_offset);
}

}  // namespace prof
