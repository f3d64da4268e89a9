#include <string_view>

#include "collector/elf/plt.h"
#include "collector/unwinding/cpu.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

using namespace std::string_view_literals;

struct KnownStub {
  std::string_view pattern;  // for CodeView::matches
  uint8_t first;             // the rule holds from this offset in the pattern...
  uint8_t last;              // ...up to and including this one
  FrameRule rule;
};

constexpr FrameRule above_sp(int32_t cfa_offset) { return FrameRule::on_stack(cfa_offset, -8); }

constexpr FrameRule kRootRule = FrameRule::of_kind(RuleKind::root);
constexpr FrameRule kSignalRule{.kind = RuleKind::signal_frame, .interrupts_caller = true};
constexpr FrameRule kAfterCloneRule{.kind = RuleKind::after_clone, .return_offset = -8, .cfa_offset = 8};

// Boost.Context's jump_fcontext and ontop_fcontext: lea -0x38(%rsp),%rsp; stmxcsr (%rsp); fnstcw 4(%rsp)
constexpr std::string_view kBoostSwitch = "\x48\x8d\x64\x24\xc8\x0f\xae\x1c\x24\xd9\x7c\x24\x04";

// Later versions, such as 1.83, keep one more word, for a stack guard.
constexpr std::string_view kWideBoostSwitch = "\x48\x8d\x64\x24\xc0\x0f\xae\x1c\x24\xd9\x7c\x24\x04";

constexpr FrameRule boost_resume_rule(int32_t cfa_offset) {
  return {.kind = RuleKind::offsets,
          .saved_mask = 0x3f,
          .return_offset = -8,
          .cfa_offset = cfa_offset,
          .saved_at = {-0x10, -0x18, -0x38, -0x30, -0x28, -0x20}};
}

constexpr std::array kKnownStubs{
    // Signal restorers: mov $15,%rax; syscall
    KnownStub{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, 0, 7, kSignalRule},
    KnownStub{"\xb8\x0f\0\0\0\x0f\x05"sv, 0, 5, kSignalRule},
    // glibc's clone and clone3: syscall; test %rax,%rax; jl; je; ret; xor %ebp,%ebp
    KnownStub{"\x0f\x05\x48\x85\xc0\x7c*\x74\x01\xc3\x31\xed", 2, 7, kAfterCloneRule},
    // musl's clone: syscall; test %eax,%eax; jnz; then xor %ebp,%ebp; pop %rdi; call *%r9
    KnownStub{"\x0f\x05\x85\xc0\x75*\x31\xed\x5f\x41\xff\xd1", 2, 4, kAfterCloneRule},
    KnownStub{"\x31\xed\x5f\x41\xff\xd1\x89\xc7", 0, 12, kRootRule},
    // glibc's __start_context: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi
    KnownStub{"\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff", 0, 25, kRootRule},
    // Go's runtime.goexit, for a program whose table cannot be read: nop; call goexit1; nop; int3
    KnownStub{"\x90\xe8****\x90\xcc", 1, 1, kRootRule},
    // Boost.Context's make_fcontext: push %rbp; jmp *%rbx; then xor %rdi,%rdi; call _exit; hlt
    KnownStub{"\x55\xff\xe3\x48\x31\xff\xe8****\xf4", 0, 11, kRootRule},
    KnownStub{"\xf3\x0f\x1e\xfa\x48\x31\xff\xe8****\xf4", 0, 12, kRootRule},
    // Until the switch, which would lead the analysis into the other context.
    KnownStub{kBoostSwitch, 0, 0, above_sp(8)},
    KnownStub{kBoostSwitch, 5, 46, above_sp(0x40)},
    KnownStub{kWideBoostSwitch, 0, 0, above_sp(8)},
    KnownStub{kWideBoostSwitch, 5, 46, above_sp(0x48)},
    // After the switch: mov 0x38(%rsp),%r8; ldmxcsr (%rsp)
    KnownStub{"\x4c\x8b\x44\x24\x38\x0f\xae\x14\x24", 0, 43, boost_resume_rule(0x40)},
    KnownStub{"\x4c\x8b\x44\x24\x40\x0f\xae\x14\x24", 0, 43, boost_resume_rule(0x48)},
    // Its end: mov 0x30(%rsp),%rbp; lea 0x40(%rsp),%rsp; then mov %rsi,%rdx; mov %rax,%rdi; jmp *%r8
    KnownStub{"\x48\x8b\x6c\x24\x30\x48\x8d\x64\x24\x40\x48\x89\xf2\x48\x89\xc7\x41\xff\xe0", 10, 16,
              FrameRule::in_register(0, kR8)},
    KnownStub{"\x48\x8b\x6c\x24\x38\x48\x8d\x64\x24\x48\x48\x89\xf2\x48\x89\xc7\x41\xff\xe0", 10, 16,
              FrameRule::in_register(0, kR8)},
};

}  // namespace

std::optional<FrameRule> known_stub_rule(elf::CodeView& code, uint64_t address, bool is_return_address) {
  for (const KnownStub& stub : kKnownStubs) {
    for (uint64_t offset = stub.first; offset <= stub.last; ++offset) {
      if (code.matches(address - offset, stub.pattern)) return stub.rule;
    }
  }
  // lld writes no unwind information for its PLT.
  const std::optional<int> pushed = is_return_address ? std::nullopt : elf::plt_words_pushed(code, address);
  return pushed ? std::optional(above_sp(8 + 8 * *pushed)) : std::nullopt;
}

bool is_in_entry_code(elf::CodeView& code, uint64_t entry, uint64_t address) {
  constexpr uint64_t kLongestEntryCode = 96;
  if (address - entry >= kLongestEntryCode) return false;
  uint64_t at = entry;
  code.skip(at, "\xf3\x0f\x1e\xfa");  // endbr64
  // The entry point of a library may be any function, so it has to look like start-up code. glibc's loader
  // calls twice and jumps to the program; the others clear the frame pointer and make one call.
  const bool is_loader = code.matches(at, "\x48\x89\xe7\xe8");
  if (!is_loader && !code.matches(at, "\x31\xed") && !code.matches(at, "\x48\x31\xed")) return false;
  while (const std::optional<Instruction> instruction = decode_instruction(code, at)) {
    at += instruction->length;
    if (address < at) return true;
    if (instruction->opcode == Opcode::jump || (instruction->opcode == Opcode::call && !is_loader)) break;
  }
  return false;
}

}  // namespace prof::unwinding
