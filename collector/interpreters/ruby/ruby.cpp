#include "collector/interpreters/ruby/ruby.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "collector/interpreters/native_functions.h"
#include "collector/interpreters/ruby/scheduler.h"
#include "collector/interpreters/walkers.h"

namespace prof::interpreters::ruby {
namespace {

struct Version {
  int32_t major = 0;
  int32_t minor = 0;
  uint16_t frame_bytes = 0;
  uint8_t lines = 0;
  uint8_t is_3_1 = 0;
};

constexpr Version kVersions[] = {
    {3, 1, 64, 120, 1}, {3, 2, 64, 112}, {3, 3, 56, 112}, {3, 4, 56, 112}, {4, 0, 56, 112}};

class Ruby : public Interpreter {
 public:
  Ruby(const LoadedFile& file, const Layout& layout)
      : Interpreter(file, "[ruby]", Walkers::layout_for<Walker>(layout)), fields_(layout) {}

  void decode(const SentCode& sent, Code& code) override {
    decode_iseq(sent, code);
    const std::lock_guard lock(mutex_);
    core_.add(*file().mapping.module, {sent.record.extra - file().mapping.bias});
  }

  // A run is a call of rb_vm_exec, which calls vm_exec_core or generated code. Neither need have a symbol: an
  // instruction is an address in the second, and the first is its caller.
  std::vector<size_t> find_loops(NativeFrames frames) override {
    const std::lock_guard lock(mutex_);
    if (const auto exec = std::exchange(exec_symbol_, {})) exec_.add(*file().mapping.module, exec->start);
    std::vector<size_t> loops;
    bool awaits_core = false;
    for (size_t index = 0; index < frames.size(); ++index) {
      const auto is_core = [&](size_t at) {
        return at < frames.size() && file().holds(frames[at]) && core_.holds(frames[at].address);
      };
      const bool is_own = file().holds(frames[index]);
      if (is_own && is_core(index + 1)) exec_.add(*file().mapping.module, {frames[index].address});
      const bool is_exec = is_own && exec_.holds(frames[index].address);
      if (awaits_core && (is_exec || is_core(index))) {
        loops.back() = index;
      } else if (is_exec) {
        loops.push_back(index);
      }
      awaits_core = is_exec;
    }
    return loops;
  }

  bool knows_loops() override {
    const std::lock_guard lock(mutex_);
    return !exec_.empty();
  }

  std::string_view awaited_lock(const FutexWait& wait) override {
    shared::WalkerHints hints{};
    const uint64_t context = Walker(wait.memory, fields_).find_context(wait.thread, hints);
    const std::lock_guard lock(mutex_);
    return scheduler_.is_awaited(wait.memory, context, wait.address) ? "GVL" : "";
  }

 private:
  Layout fields_;
  std::mutex mutex_;                                                      // guards the rest
  std::optional<elf::ElfRange> exec_symbol_ = file().find("rb_vm_exec");  // until it is in exec_
  NativeFunctions core_;
  NativeFunctions exec_;
  Scheduler scheduler_;
};

}  // namespace

Recognition recognise(const LoadedFile& file) {
  const std::optional<elf::ElfRange> variable = file.find("ruby_api_version");
  // A program that links libruby may have a copy of the variable, but not of the function.
  if (!variable || !file.find("rb_iseq_eval")) return {};
  const elf::ElfFile& elf = file.mapping.module->elf();
  std::array<int32_t, 2> number{};
  elf.read_value(variable->start, number);
  const std::string name = fmt::format("Ruby {}.{}", number[0], number[1]);
  for (const Version& version : kVersions) {
    if (number != std::array{version.major, version.minor}) continue;
    const Elf64_Phdr* tls = elf.segment_of_type(PT_TLS);
    if (tls == nullptr) return {.unsupported = "this build of " + name};
    const elf::ElfRange context = file.find("ruby_current_ec").value_or(elf::ElfRange{{0}, {tls->p_memsz}});
    return {std::make_shared<Ruby>(
        file, Layout{static_cast<uint32_t>(file.tls_module), static_cast<uint32_t>(context.start.value),
                     static_cast<uint32_t>(context.size() / sizeof(uint64_t)), version.frame_bytes,
                     version.lines, version.is_3_1})};
  }
  return {.unsupported = name};
}

}  // namespace prof::interpreters::ruby
