// A system call that goes round libc and every preloaded library.
#pragma once

#include <sys/syscall.h>

// Gives -errno on failure. On x86-64, rcx is 0 until the kernel puts the return address there.
static inline __attribute__((always_inline)) long raw_call(long number, long first, long second, long third) {
#if defined(__x86_64__)
  __asm__ volatile("xorl %%ecx, %%ecx\n syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third)
                   : "rcx", "r11", "memory");
  return number;
#else
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x8 __asm__("x8") = number;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
  return x0;
#endif
}
