#include "collector/unwinding/known_stubs_x86_64.h"

#include <string_view>

#include "collector/unwinding/instruction_x86_64.h"

namespace prof {
namespace {

using namespace std::string_view_literals;

// In a pattern, '*' stands for any byte.
bool code_matches(CodeView& code, uint64_t address, std::string_view pattern) {
  const std::span<const uint8_t> bytes = code.at(address, pattern.size());
  return std::ranges::equal(pattern, bytes, [](char wanted, uint8_t byte) {
    return wanted == '*' || static_cast<uint8_t>(wanted) == byte;
  });
}

constexpr std::string_view kEndBranch = "\xf3\x0f\x1e\xfa";

struct Landmark {
  std::string_view pattern;
  uint8_t first;  // the rule holds from this offset in the pattern...
  uint8_t last;   // ...up to and including this one
  FrameRule rule;
};

constexpr FrameRule kRootRule = FrameRule::of_kind(RuleKind::root);
constexpr FrameRule kSignalRule{.kind = RuleKind::signal_frame, .interrupts_caller = true};
constexpr FrameRule kAfterCloneRule{.kind = RuleKind::after_clone, .cfa_offset = 8};

// Boost.Context's jump_fcontext and ontop_fcontext: lea -0x38(%rsp),%rsp; stmxcsr (%rsp); fnstcw 4(%rsp)
constexpr std::string_view kBoostSwitch = "\x48\x8d\x64\x24\xc8\x0f\xae\x1c\x24\xd9\x7c\x24\x04";

constexpr FrameRule kBoostResumeRule{.kind = RuleKind::offsets,
                                     .saved_mask = 0x3f,
                                     .cfa_offset = 0x40,
                                     .saved_at = {-0x10, -0x18, -0x38, -0x30, -0x28, -0x20}};

constexpr std::array kLandmarks{
    // Signal restorers: mov $15,%rax; syscall
    Landmark{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, 0, 7, kSignalRule},
    Landmark{"\xb8\x0f\0\0\0\x0f\x05"sv, 0, 5, kSignalRule},
    // glibc's clone and clone3: syscall; test %rax,%rax; jl; je; ret; xor %ebp,%ebp
    Landmark{"\x0f\x05\x48\x85\xc0\x7c*\x74\x01\xc3\x31\xed", 2, 7, kAfterCloneRule},
    // musl's clone: syscall; test %eax,%eax; jnz; then xor %ebp,%ebp; pop %rdi; call *%r9
    Landmark{"\x0f\x05\x85\xc0\x75*\x31\xed\x5f\x41\xff\xd1", 2, 4, kAfterCloneRule},
    Landmark{"\x31\xed\x5f\x41\xff\xd1\x89\xc7", 0, 12, kRootRule},
    // glibc's __start_context: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi
    Landmark{"\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff", 0, 25, kRootRule},
    // Go's runtime.goexit, for a program whose table cannot be read: nop; call goexit1; nop; int3
    Landmark{"\x90\xe8****\x90\xcc", 1, 1, kRootRule},
    // Boost.Context's make_fcontext: push %rbp; jmp *%rbx; then xor %rdi,%rdi; call _exit; hlt
    Landmark{"\x55\xff\xe3\x48\x31\xff\xe8****\xf4", 0, 11, kRootRule},
    Landmark{"\xf3\x0f\x1e\xfa\x48\x31\xff\xe8****\xf4", 0, 12, kRootRule},
    // Until the switch, which would lead the analysis into the other context.
    Landmark{kBoostSwitch, 0, 0, FrameRule::above_sp(8)},
    Landmark{kBoostSwitch, 5, 46, FrameRule::above_sp(0x40)},
    // After the switch: mov 0x38(%rsp),%r8; ldmxcsr (%rsp)
    Landmark{"\x4c\x8b\x44\x24\x38\x0f\xae\x14\x24", 0, 43, kBoostResumeRule},
    // Its last instructions: lea 0x40(%rsp),%rsp; then mov %rsi,%rdx; mov %rax,%rdi; jmp *%r8
    Landmark{"\x48\x8d\x64\x24\x40\x48\x89\xf2\x48\x89\xc7\x41\xff\xe0",
             5,
             11,
             {.kind = RuleKind::offsets, .return_register = kR8}},
};

// The first entry of a lazy PLT: push GOT+8(%rip); jmp *GOT+16(%rip)
bool is_plt_header(CodeView& code, uint64_t address) {
  return code_matches(code, address, "\xff\x35****\xff\x25") ||
         code_matches(code, address, "\xff\x35****\xf2\xff\x25");
}

// lld writes no unwind information for its PLT, whose lazy half jumps to the resolver with words pushed.
std::optional<FrameRule> lazy_plt_rule(CodeView& code, uint64_t address) {
  if (is_plt_header(code, address)) return FrameRule::above_sp(16);
  if (address % 16 == 6 && is_plt_header(code, address - 6)) return FrameRule::above_sp(24);
  int32_t cfa_offset = 16;
  if (code_matches(code, address, kEndBranch)) address += kEndBranch.size();
  if (code_matches(code, address, "\x68****")) {  // push $index
    address += 5;
    cfa_offset = 8;
  }
  if (!code_matches(code, address - 5, "\x68****\xe9") &&
      !code_matches(code, address - 5, "\x68****\xf2\xe9")) {
    return std::nullopt;
  }
  const std::optional<Instruction> jump = decode_instruction(code, address);
  if (!jump || !is_plt_header(code, static_cast<uint64_t>(jump->first.value))) return std::nullopt;
  return FrameRule::above_sp(cfa_offset);
}

}  // namespace

std::optional<FrameRule> landmark_rule(CodeView& code, uint64_t address, bool is_return_address) {
  for (const Landmark& landmark : kLandmarks) {
    for (uint64_t offset = landmark.first; offset <= landmark.last; ++offset) {
      if (code_matches(code, address - offset, landmark.pattern)) return landmark.rule;
    }
  }
  return is_return_address ? std::nullopt : lazy_plt_rule(code, address);
}

bool is_in_entry_code(CodeView& code, uint64_t entry, uint64_t address) {
  constexpr uint64_t kLongestEntryCode = 96;
  if (address - entry >= kLongestEntryCode) return false;
  uint64_t at = code_matches(code, entry, kEndBranch) ? entry + kEndBranch.size() : entry;
  // The entry point of a library may be any function, so it has to look like start-up code. glibc's loader
  // calls twice and jumps to the program; the others clear the frame pointer and make one call.
  const bool is_loader = code_matches(code, at, "\x48\x89\xe7\xe8");
  if (!is_loader && !code_matches(code, at, "\x31\xed") && !code_matches(code, at, "\x48\x31\xed"))
    return false;
  while (const std::optional<Instruction> instruction = decode_instruction(code, at)) {
    at += instruction->length;
    if (address < at) return true;
    if (instruction->opcode == Opcode::jump || (instruction->opcode == Opcode::call && !is_loader)) break;
  }
  return false;
}

bool is_python_trampoline(CodeView& code, uint64_t return_address) {
  // sub $8,%rsp; call *%rcx; add $8,%rsp; ret
  return code_matches(code, return_address - 6, "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3");
}

}  // namespace prof
