#include "tests/unwinding/process_image.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "collector/base/error.h"
#include "collector/base/proc.h"
#include "collector/base/process_maps.h"
#include "collector/base/text.h"

namespace prof::test {

using namespace unwinding;

Descriptor file_of(std::span<const std::byte> bytes) {
  Descriptor file(memfd_create("module", MFD_CLOEXEC));
  if (write(file.get(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size()))
    throw system_error("write");
  return file;
}

std::vector<uint64_t> addresses_of(const CallStack& stack) {
  std::vector<uint64_t> addresses;
  for (size_t index = stack.checkpoints.size(); index-- > 0;)
    addresses.push_back(stack.checkpoints[index].pc);
  return addresses;
}

void leave_out_what_is_marked(const CallStack& stack, std::vector<uint64_t>& truth) {
  if (stack.truncation == Truncation::none || stack.frames.size() >= truth.size()) return;
  const auto outer = static_cast<ptrdiff_t>(stack.beyond_gap);
  truth.erase(truth.begin() + std::ssize(stack.frames) - outer, truth.end() - outer);
}

uint32_t ProcessImage::tag_for(const std::string& path, MemoryRegion region) {
  const auto tag = static_cast<uint32_t>(std::ranges::find(paths_, path) - paths_.begin());
  if (tag == paths_.size()) {
    paths_.push_back(path);
    modules_.push_back(UnwindModule::open(path == "[vdso]"
                                              ? file_of(copy(region.start, region.end))
                                              : Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC))));
  }
  return tag;
}

void ProcessImage::refresh() {
  regions_.clear();
  for (const MapsEntry& entry :
       parse_maps(read_process_file(pid_, "maps"), [](const MapsEntry&) { return true; })) {
    const MemoryRegion region = regions_.emplace_back(MemoryRegion{entry.start, entry.end});
    if (!entry.executable) continue;
    CodeMapping mapping{.start = {region.start}, .end = {region.end}, .tag = tag_for(entry.path, region)};
    mapping.module = modules_[mapping.tag];
    if (!mapping.module) mapping.kind = CodeKind::generated;
    if (mapping.module)
      mapping.bias =
          mapping.module->elf().load_bias(mapping.start, mapping.end, {entry.file_offset}).value_or(0);
    space_.add(mapping);
  }
}

MemoryRegion ProcessImage::region_at(uint64_t address) const {
  for (const MemoryRegion& region : regions_) {
    if (region.holds(address)) return region;
  }
  return {};
}

size_t ProcessImage::read(uint64_t address, std::span<std::byte> buffer) const {
  return static_cast<size_t>(std::max<ssize_t>(0, read_process_memory(pid_, address, buffer)));
}

elf::CodeView ProcessImage::code() const {
  return elf::CodeView([this](uint64_t address, std::span<std::byte> out) { return read(address, out); });
}

std::vector<std::byte> ProcessImage::copy(uint64_t start, uint64_t end) const {
  std::vector<std::byte> bytes(end - start);
  if (read(start, bytes) != bytes.size()) throw Error(fmt::format("cannot read {:#x} to {:#x}", start, end));
  return bytes;
}

UnwindOptions ProcessImage::options() {
  generated_.catch_up_with(INT64_MAX);
  return {.read_code = [this](RuntimeAddress address,
                              std::span<std::byte> out) { return read(address.value, out); },
          .generated = &generated_};
}

std::string ProcessImage::describe(uint64_t address) const {
  const CodeMapping* mapping = space_.find({address});
  if (mapping == nullptr) return fmt::format("{:#x}", address);
  const std::string& path = paths_[mapping->tag];
  return fmt::format("{}+{:#x}", base_name(path), address - mapping->bias);
}

}  // namespace prof::test
