// Stand-ins for what musl and glibc before 2.34 lack. common.h includes this.
#pragma once

#include <sys/auxv.h>
#include <sys/syscall.h>

#if !defined(__GLIBC__) || __GLIBC_MINOR__ < 34
#define execveat(...) ((int)syscall(SYS_execveat, __VA_ARGS__))
#define _Fork fork
#define closefrom(first) \
  for (int closed = first; closed < 4096; closed++) close(closed)
#endif

#ifndef __GLIBC__
#define pkey_alloc(...) ((int)syscall(SYS_pkey_alloc, __VA_ARGS__))
#define pkey_mprotect(...) ((int)syscall(SYS_pkey_mprotect, __VA_ARGS__))
#endif

static inline size_t least_signal_stack(void) {
#ifdef _SC_MINSIGSTKSZ
  return (size_t)sysconf(_SC_MINSIGSTKSZ);
#else
  const size_t from_kernel = getauxval(51);  // AT_MINSIGSTKSZ
  return from_kernel > MINSIGSTKSZ ? from_kernel : MINSIGSTKSZ;
#endif
}
