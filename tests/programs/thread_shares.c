// Splits its CPU time 3:1 between two concurrent threads while a third only sleeps.
// A fair profile gives heavy 75 percent, light 25 percent and the sleeper nothing.
// expect: heavy;burn
// expect: light;burn
#include "common.h"

NOINLINE static void* heavy(void* arg) {
  burn(600);
  KEEP();
  return arg;
}

NOINLINE static void* light(void* arg) {
  for (int i = 0; i < 200; i++) {
    burn(1);
    usleep(2000);
  }
  return arg;
}

static void* sleeper(void* arg) {
  usleep(500000);
  return arg;
}

int main(void) {
  pthread_t t[] = {start_thread(heavy, NULL), start_thread(light, NULL), start_thread(sleeper, NULL)};
  for (int i = 0; i < 3; i++) pthread_join(t[i], NULL);
  return ok();
}
