#include "preload/handler/seccomp_filters.h"

#include <linux/seccomp.h>

#include <atomic>

#include "preload/handler/machine.h"
#include "preload/handler/state.h"

namespace prof {
namespace {

constexpr uint32_t kMaxFilters = 64;
constexpr uint32_t kMaxInstructions = 32768;  // the kernel's limit for all of a thread's filters

struct StoredFilter {
  uint32_t first;
  std::atomic<uint32_t> length;  // the release store publishes the code to judge_call's acquire load
};

// Nonzero while some filter is in force that is not stored: for a moment during each installation, and
// for good once the store is full. Its release decrement pairs with judge_call's acquire load.
std::atomic<uint32_t> g_unknown_filters;
std::atomic<uint32_t> g_filter_count;
std::atomic<uint32_t> g_instruction_count;
PROF_LARGE StoredFilter g_filters[kMaxFilters]{};
PROF_LARGE sock_filter g_instructions[kMaxInstructions]{};

uint32_t calculate(uint32_t operation, uint32_t a, uint32_t operand) {
  switch (operation) {
    case BPF_ADD:
      return a + operand;
    case BPF_SUB:
      return a - operand;
    case BPF_MUL:
      return a * operand;
    case BPF_DIV:
      return operand == 0 ? 0 : a / operand;
    case BPF_OR:
      return a | operand;
    case BPF_AND:
      return a & operand;
    case BPF_XOR:
      return a ^ operand;
    case BPF_LSH:
      return a << (operand & 31);
    case BPF_RSH:
      return a >> (operand & 31);
    default:
      return -a;
  }
}

uint32_t jump_distance(const sock_filter& instruction, uint32_t a, uint32_t operand) {
  switch (BPF_OP(instruction.code)) {
    case BPF_JEQ:
      return a == operand ? instruction.jt : instruction.jf;
    case BPF_JGT:
      return a > operand ? instruction.jt : instruction.jf;
    case BPF_JGE:
      return a >= operand ? instruction.jt : instruction.jf;
    case BPF_JSET:
      return (a & operand) != 0 ? instruction.jt : instruction.jf;
    default:
      return instruction.k;
  }
}

// The 32-bit word at this offset of struct seccomp_data.
uint32_t call_word(uint32_t offset, long number, const CallArguments& arguments) {
  if (offset < 8) return offset == 0 ? static_cast<uint32_t>(number) : kAuditArchitecture;
  const uint64_t value = offset < 16 ? prof_gate.load(std::memory_order_relaxed) + kCallInstructionBytes
                                     : arguments[(offset - 16) / 8 % 6];
  return static_cast<uint32_t>(offset % 8 == 0 ? value : value >> 32);
}

Verdict verdict_of(uint32_t result) {
  const uint32_t action = result & SECCOMP_RET_ACTION_FULL;
  if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG) return Verdict::allowed;
  return action == SECCOMP_RET_ERRNO ? Verdict::refused : Verdict::fatal;
}

}  // namespace

Verdict run_filter(const sock_filter* code, uint32_t length, long number, const CallArguments& arguments) {
  uint32_t a = 0;
  uint32_t x = 0;
  uint32_t memory[BPF_MEMWORDS] = {};
  for (uint64_t pc = 0; pc < length; ++pc) {
    const sock_filter& instruction = code[pc];
    const uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? x : instruction.k;
    uint32_t& cell = memory[instruction.k % BPF_MEMWORDS];
    switch (BPF_CLASS(instruction.code)) {
      case BPF_LD:
      case BPF_LDX: {
        uint32_t value = instruction.k;
        if (BPF_MODE(instruction.code) == BPF_ABS) value = call_word(instruction.k, number, arguments);
        if (BPF_MODE(instruction.code) == BPF_MEM) value = cell;
        if (BPF_MODE(instruction.code) == BPF_LEN) value = sizeof(seccomp_data);
        (BPF_CLASS(instruction.code) == BPF_LD ? a : x) = value;
        break;
      }
      case BPF_ST:
        cell = a;
        break;
      case BPF_STX:
        cell = x;
        break;
      case BPF_ALU:
        if (BPF_OP(instruction.code) == BPF_DIV && operand == 0) return Verdict::fatal;
        a = calculate(BPF_OP(instruction.code), a, operand);
        break;
      case BPF_JMP:
        pc += jump_distance(instruction, a, operand);
        break;
      case BPF_RET:
        return verdict_of(BPF_RVAL(instruction.code) == BPF_A ? a : instruction.k);
      default:
        if (BPF_MISCOP(instruction.code) == BPF_TAX) x = a;
        a = x;
    }
  }
  return Verdict::fatal;
}

Verdict judge_call(long number, const CallArguments& arguments) {
  if (g_unknown_filters.load(std::memory_order_acquire) != 0) return Verdict::fatal;
  const uint32_t count = g_filter_count.load(std::memory_order_relaxed);
  Verdict worst = Verdict::allowed;
  for (uint32_t i = 0; i < count && i < kMaxFilters; ++i) {
    const uint32_t length = g_filters[i].length.load(std::memory_order_acquire);
    if (length == 0) return Verdict::fatal;
    const Verdict verdict = run_filter(g_instructions + g_filters[i].first, length, number, arguments);
    if (verdict > worst) worst = verdict;
  }
  return worst;
}

bool has_filters() { return g_filter_count.load(std::memory_order_relaxed) != 0; }

void begin_filter_installation() { g_unknown_filters.fetch_add(1); }

void end_filter_installation(const sock_fprog* installed) {
  if (installed != nullptr) {
    const uint32_t index = g_filter_count.fetch_add(1, std::memory_order_relaxed);
    const uint32_t first = g_instruction_count.fetch_add(installed->len, std::memory_order_relaxed);
    if (index >= kMaxFilters || first + installed->len > kMaxInstructions) return;
    __builtin_memcpy(g_instructions + first, installed->filter, installed->len * sizeof(sock_filter));
    g_filters[index].first = first;
    g_filters[index].length.store(installed->len, std::memory_order_release);
  }
  g_unknown_filters.fetch_sub(1, std::memory_order_release);
}

}  // namespace prof
