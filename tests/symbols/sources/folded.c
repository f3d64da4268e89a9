// Pairs of functions with the same code, and a function with an alias. One pair spans two units.
#include <time.h>

#define NOINLINE __attribute__((noinline))

extern volatile long sink;

// Runs for 30 ms of CPU time.
#define WORK(factor)                                                               \
  {                                                                                \
    for (const clock_t end = clock() + CLOCKS_PER_SEC * 3 / 100; clock() < end;) { \
      for (int i = 0; i < 10000; i++) sink += factor;                              \
    }                                                                              \
  }

void scale_audio(void);
void scale_video(void);
void read_ahead(void);

#ifdef SECOND_UNIT
NOINLINE void scale_video(void) WORK(3)
#else
NOINLINE void scale_audio(void) WORK(3) NOINLINE static void pack_left(void) WORK(5) NOINLINE
    static void pack_right(void) WORK(5) NOINLINE void fetch(void) WORK(7) void read_ahead(void)
        __attribute__((alias("fetch")));

#define CALLER(name, call)   \
  NOINLINE void name(void) { \
    call();                  \
    sink = __LINE__;         \
  }

void (*volatile chosen)(void) = scale_video;

CALLER(hear, scale_audio)
CALLER(watch, scale_video)
CALLER(left, pack_left)
CALLER(right, pack_right)
CALLER(indirect, chosen)
CALLER(aliased, read_ahead)

int main(void) {
  hear();
  watch();
  left();
  right();
  indirect();
  aliased();
  return 0;
}
#endif
