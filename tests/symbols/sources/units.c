// Compiled once for each UNIT. An inlined call lies in several pieces, so that it needs a list of ranges.
#ifndef UNIT
#define UNIT 1
#endif
#define JOIN(name, unit) name##unit
#define NAME(name, unit) JOIN(name, unit)

extern volatile long sink;

static inline __attribute__((always_inline)) long NAME(inner, UNIT)(long n) {
  if (__builtin_expect(sink == UNIT, 0)) return sink * n;
  for (long i = 0; i < n; i++) sink += i;
  return n;
}

long NAME(outer, UNIT)(long n) {
  sink = NAME(inner, UNIT)(n);
  return NAME(inner, UNIT)(sink + UNIT);
}
