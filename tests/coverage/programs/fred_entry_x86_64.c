// Runs a command as on a processor with FRED, whose system calls leave no trace in rcx and r11: it clears
// them whenever a signal is delivered at the end of a call. usage: fred_entry COMMAND...
#include "tests/programs/common.h"

#include <sys/ptrace.h>
#include <sys/user.h>

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) skip_for_machine("ptrace is forbidden here");
    _exit(execvp(argv[1], argv + 1));
  }
  int status;
  while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status)) {
    struct user_regs_struct registers;
    CHECK(ptrace(PTRACE_GETREGS, child, 0, &registers) == 0);
    if ((long)registers.orig_rax >= 0) registers.rcx = registers.r11 = 0;
    CHECK(ptrace(PTRACE_SETREGS, child, 0, &registers) == 0);
    CHECK(ptrace(PTRACE_CONT, child, 0, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status)) == 0);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
