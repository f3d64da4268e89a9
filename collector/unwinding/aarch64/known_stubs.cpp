#include <initializer_list>

#include "collector/elf/plt.h"
#include "collector/unwinding/cpu.h"
#include "collector/unwinding/frame_rule.h"
#include "collector/unwinding/instruction.h"

namespace prof::unwinding {
namespace {

struct Word {
  uint32_t value;
  uint32_t mask = UINT32_MAX;
};

struct KnownStub {
  std::initializer_list<Word> pattern;
  uint8_t first;  // the rule holds from this instruction of the pattern...
  uint8_t last;   // ...up to and including this one
  FrameRule rule;
};

constexpr Word kSystemCall{0xd4000001};
constexpr Word kReturn{0xd65f03c0};
constexpr Word kAnyCall{0x94000000, 0xfc000000};
constexpr Word kAnyHint{0xd503201f, 0xfffff01f};  // nop, or bti where branch targets are checked
constexpr Word kClearFramePointer{0xd280001d};
constexpr Word kLoadThreadFunction{0xa8c103e1};  // ldp x1, x0, [sp], #16

constexpr FrameRule kRootRule = FrameRule::of_kind(RuleKind::root);
constexpr FrameRule kSignalRule{.kind = RuleKind::signal_frame, .interrupts_caller = true};
constexpr FrameRule kAfterCloneRule{.kind = RuleKind::after_clone, .return_register = kLinkRegister};

const std::array kKnownStubs{
    // Signal restorers: mov x8, #139; svc #0
    KnownStub{{{0xd2801168}, kSystemCall}, 0, 1, kSignalRule},
    // glibc's clone and clone3: svc #0; cmp x0, #0; b.eq; b.lt; ret
    KnownStub{{kSystemCall, {0xf100001f}, {0x54000000, 0xff00001f}, {0x5400000b, 0xff00001f}, kReturn},
              1,
              2,
              kAfterCloneRule},
    // musl's clone: svc #0; cbz x0; ret; then perhaps mov x29, #0; and ldp x1, x0, [sp], #16; blr x1
    KnownStub{{kSystemCall, {0xb4000040}, kReturn}, 1, 1, kAfterCloneRule},
    KnownStub{{kClearFramePointer, kLoadThreadFunction}, 0, 0, kRootRule},
    KnownStub{{kLoadThreadFunction, {0xd63f0020}, {0xd2800ba8}, kSystemCall}, 0, 3, kRootRule},
    // The first instruction of glibc's lazy binding, below the PLT's words: stp x8, x9, [sp, #-208]! follows
    KnownStub{{kAnyHint, {0xa9b327e8}}, 0, 0, FrameRule::in_register(16, kLinkRegister)},
    // glibc's __wrap_main, which follows _start and shares its unwind information: b main
    KnownStub{{kAnyCall, kAnyCall, kAnyHint, {0x14000000, 0xfc000000}}, 2, 3, FrameRule::at_entry()},
    // glibc's __startcontext: mov x0, x19; cbnz x0, setcontext
    KnownStub{{kAnyHint, {0xaa1303e0}, {0xb5000000, 0xff00001f}, {0x14000000, 0x7c000000}}, 0, 3, kRootRule},
    // Go's runtime.goexit, for a program whose table cannot be read: mov x0, x0; bl goexit1
    KnownStub{{{0xaa0003e0}, kAnyCall, {0}}, 1, 1, kRootRule},
    // Boost.Context's make_fcontext: str x1, [x0, #0x98]; ret; then mov x0, #0; bl _exit
    KnownStub{{{0xf9004c01}, kReturn, {0xd2800000}, kAnyCall}, 2, 3, kRootRule},
    // Its jump_fcontext until the switch, which would lead the analysis into the other context:
    // sub sp, sp, #0xb0; stp d8, d9, [sp]; stp d10, d11, [sp, #16]
    KnownStub{{{0xd102c3ff}, {0x6d0027e8}, {0x6d012fea}}, 0, 0, FrameRule::at_entry()},
    KnownStub{{{0xd102c3ff}, {0x6d0027e8}, {0x6d012fea}}, 1, 13, FrameRule::in_register(0xb0, kLinkRegister)},
};

bool matches(elf::CodeView& code, uint64_t address, std::initializer_list<Word> pattern) {
  for (const Word& word : pattern) {
    if ((code.word_at(address) & word.mask) != word.value) return false;
    address += 4;
  }
  return true;
}

// glibc's swapcontext moves its return address into the context: stp xzr, x30, [x0, #184]; adr x30
bool is_in_swapcontext(elf::CodeView& code, uint64_t address) {
  constexpr uint64_t kLongestBytes = 320;
  for (uint64_t at = address - 4; address - at < kLongestBytes && !matches(code, at, {kReturn}); at -= 4) {
    if (matches(code, at - 4, {{0xa90bf81f}, {0x1000001e, 0x9f00001f}})) return true;
  }
  return false;
}

}  // namespace

std::optional<FrameRule> known_stub_rule(elf::CodeView& code, uint64_t address, bool is_return_address) {
  if (address % kInstructionAlignment != 0) return std::nullopt;
  for (const KnownStub& stub : kKnownStubs) {
    for (uint64_t index = stub.first; index <= stub.last; ++index) {
      if (matches(code, address - 4 * index, stub.pattern)) return stub.rule;
    }
  }
  if (is_in_swapcontext(code, address)) return FrameRule::of_kind(RuleKind::switched_stack);
  // No linker writes unwind information for the PLT.
  const std::optional<int> pushed = is_return_address ? std::nullopt : elf::plt_words_pushed(code, address);
  return pushed ? std::optional(FrameRule::in_register(8 * *pushed, kLinkRegister)) : std::nullopt;
}

bool is_in_entry_code(elf::CodeView& code, uint64_t entry, uint64_t address) {
  constexpr uint64_t kLongestEntryCode = 128;
  if (address - entry >= kLongestEntryCode) return false;
  // The entry point of a library may be any function, so it has to look like start-up code. It clears the
  // frame pointer and the link register, or in glibc's loader before 2.36 passes its stack to a call.
  uint64_t at = matches(code, entry, {kAnyHint}) ? entry + 4 : entry;
  const bool is_old_loader = matches(code, at, {{0x910003e0}, kAnyCall});
  if (!is_old_loader && !matches(code, at, {kClearFramePointer, {0xd280001e}})) return false;
  while (const std::optional<Instruction> instruction = decode_instruction(code, at)) {
    at += instruction->length;
    if (address < at) return true;
    // Two calls in a row are those of __libc_start_main and abort.
    if (instruction->opcode == Opcode::jump || matches(code, at - 8, {kAnyCall, kAnyCall})) break;
  }
  return false;
}

}  // namespace prof::unwinding
