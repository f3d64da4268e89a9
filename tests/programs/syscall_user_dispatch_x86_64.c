// Turns on syscall user dispatch, as emulators do (and stress-ng --usersyscall): a system call from outside
// libc raises SIGSYS. A handler that makes its own calls with every signal blocked is killed by it.
// expect: main;guest_code
// expect: main;burn
// warning: syscall user dispatch
#include "common.h"

#include <link.h>

#include "preload/shared/kernel_abi.h"

enum { ALLOW, BLOCK };

static volatile char selector;
static volatile sig_atomic_t traps;
static unsigned long libc_start, libc_size;

static void on_sigsys(int sig) {
  (void)sig;
  selector = ALLOW, traps++;
}

static int find_libc(struct dl_phdr_info* module, size_t size, void* unused) {
  (void)size, (void)unused;
  const int is_libc = strstr(module->dlpi_name, "/libc.so") || strstr(module->dlpi_name, "/ld-musl");
  for (int i = 0; is_libc && i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_LOAD && (module->dlpi_phdr[i].p_flags & PF_X))
      libc_start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr, libc_size = module->dlpi_phdr[i].p_memsz;
  return 0;
}

NOINLINE static void guest_code(void) { spin(300000000); }

int main(void) {
  CHECK(signal(SIGSYS, on_sigsys) != SIG_ERR);
  dl_iterate_phdr(find_libc, NULL);
  if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, libc_start, libc_size, &selector))
    skip_for_machine("the kernel has no syscall user dispatch");
  selector = BLOCK;
  guest_code();
  selector = ALLOW;
  // With no code exempt, not even the return from a handler is allowed.
  CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0);
  selector = BLOCK;
  guest_code();
  selector = ALLOW;
  CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0);
  CHECK(traps == 0);
  burn(60);
  return ok();
}
