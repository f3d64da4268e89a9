package main

// static unsigned long mix_in_c(unsigned long x) {
//   for (int i = 0; i < 300000; i++) x = x * 6364136223846793005UL + 1;
//   return x;
// }
import "C"

func mix(x uint64) uint64 { return uint64(C.mix_in_c(C.ulong(x))) }
