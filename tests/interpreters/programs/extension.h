// What the extensions for both languages do before and after a callback.
#pragma once

__attribute__((noinline)) static void native_work(void) {
  for (volatile int i = 0; i < 20; ++i) continue;
}
