#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>

#include "preload/handler/machine.h"
#include "preload/handler/seccomp_filters.h"
#include "tests/support/skip.h"

namespace prof {

// The filters made here look at neither the architecture nor the calling address.
const uint32_t kAuditArchitecture = 0;
std::atomic<uint64_t> prof_gate;

namespace test {
namespace {

constexpr int kFiltersForbidden = 2;

// Lets every call but getppid through. That one it refuses or not by arithmetic on its arguments.
std::vector<sock_filter> random_filter(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  std::vector<sock_filter> code;
  const auto add = [&](int operation, uint64_t k, uint64_t if_true = 0, uint64_t if_false = 0) {
    code.push_back({static_cast<uint16_t>(operation), static_cast<uint8_t>(if_true),
                    static_cast<uint8_t>(if_false), static_cast<uint32_t>(k)});
  };
  add(BPF_LD | BPF_ABS, offsetof(seccomp_data, nr));
  add(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0);
  add(BPF_RET, SECCOMP_RET_ALLOW);
  add(BPF_ST, 3);
  for (int round = 0; round < 8; ++round) {
    add(BPF_MISC | pick({BPF_TAX, BPF_TAX, BPF_TXA}), 0);
    add(BPF_LD | BPF_ABS, offsetof(seccomp_data, args) + 4 * (random() % 12));
    add(BPF_JMP | pick({BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET}) | pick({BPF_K, BPF_X}), random(), random() % 3,
        random() % 3);
    add(BPF_ALU | pick({BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR}) | pick({BPF_K, BPF_X}),
        random());
    add(BPF_ALU | pick({BPF_LSH, BPF_RSH, BPF_DIV, BPF_NEG}), 1 + random() % 7);
    add(pick({BPF_ST, BPF_STX, BPF_LDX | BPF_MEM}), 3);
    add(BPF_ALU | BPF_XOR | BPF_X, 0);
  }
  add(BPF_JMP | BPF_JSET, 1U << (8 + random() % 8), 1, 0);
  add(BPF_RET, SECCOMP_RET_ALLOW);
  add(BPF_RET, SECCOMP_RET_ERRNO | EPERM);
  return code;
}

[[noreturn]] void compare_with_kernel(std::vector<sock_filter> code, uint64_t seed) {
  const sock_fprog filter = {static_cast<uint16_t>(code.size()), code.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_GET_SECCOMP) < 0) _exit(kFiltersForbidden);
  begin_filter_installation();
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) _exit(1);
  end_filter_installation(&filter);
  std::mt19937_64 random(seed);
  for (int call = 0; call < 200; ++call) {
    CallArguments arguments;
    for (long& argument : arguments) argument = static_cast<long>(random());
    const Verdict expected = syscall(SYS_getppid, arguments[0], arguments[1], arguments[2], arguments[3],
                                     arguments[4], arguments[5]) < 0
                                 ? Verdict::refused
                                 : Verdict::allowed;
    if (judge_call(SYS_getppid, arguments) != expected) _exit(1);
  }
  _exit(0);
}

}  // namespace

TEST_CASE("our reading of a seccomp filter agrees with the kernel's") {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const std::vector<sock_filter> code = random_filter(random);
    const pid_t child = fork();
    if (child == 0) compare_with_kernel(code, round);
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == kFiltersForbidden)
      return skip_for_machine("no seccomp here");
    CAPTURE(round);
    REQUIRE(status == 0);
  }
}

}  // namespace test
}  // namespace prof
