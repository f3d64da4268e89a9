#include "collector/interpreters/ruby/ruby.h"

#include <fmt/format.h>

#include <mutex>

#include "collector/interpreters/native_functions.h"
#include "collector/interpreters/walkers.h"

namespace prof::interpreters::ruby {
namespace {

struct Version {
  int32_t major = 0;
  int32_t minor = 0;
  uint16_t frame_bytes = 0;
  uint8_t lines = 0;
};

constexpr Version kVersions[] = {
    {3, 1, 64, 120}, {3, 2, 64, 112}, {3, 3, 56, 112}, {3, 4, 56, 112}, {4, 0, 56, 112}};

// The lock and its queue lie this near the start of a Ractor, just after its list of threads.
constexpr uint64_t kSchedulerBytes = 192;
constexpr uint64_t kRactorBytes = 1024;

// Where a circular list, of which `node` may be a member, comes nearest above `base`. 0 if it is on none.
uint64_t find_head(shared::ProgramMemory& memory, uint64_t node, uint64_t base) {
  constexpr int kMostThreads = 4096;
  uint64_t head = node;
  uint64_t at = node;
  for (int count = 0; count < kMostThreads; ++count) {
    const uint64_t next = memory.word(at);
    if (memory.word(next + sizeof next) != at) return 0;
    if (next == node) return head;
    at = next;
    if (at - base < head - base) head = at;
  }
  return 0;
}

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

  // A thread that waits for its turn is in its Ractor's queue. The offsets of both differ among releases, so
  // the queue is known as a list that leads from the thread to just after the Ractor's list of threads.
  std::string_view awaited_lock(const FutexWait& wait) const override {
    constexpr uint64_t kThread = 48;
    constexpr uint64_t kRactor = 24;
    constexpr uint64_t kSearchedThreadBytes = 320;
    shared::ProgramMemory& memory = wait.memory;
    shared::WalkerHints hints{};
    const uint64_t thread = memory.word(Walker(memory, fields_).find_context(wait.thread, hints) + kThread);
    const uint64_t ractor = memory.word(thread + kRactor);
    const uint64_t threads = find_head(memory, thread, ractor);
    if (threads == 0 || threads - ractor > kRactorBytes) return "";
    const auto is_scheduler = [&](uint64_t address) {
      return address > threads && address - threads < kSchedulerBytes;
    };
    if (is_scheduler(wait.address)) return "GVL";
    for (uint64_t node = thread + kThread; node < thread + kSearchedThreadBytes; node += sizeof node) {
      if (is_scheduler(find_head(memory, node, ractor))) return "GVL";
    }
    return "";
  }

 private:
  Layout fields_;
  std::mutex mutex_;  // guards the rest
  NativeFunctions core_;
  NativeFunctions exec_;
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
                     version.lines, &version == kVersions ? uint8_t{1} : uint8_t{0}})};
  }
  return {.unsupported = name};
}

}  // namespace prof::interpreters::ruby
