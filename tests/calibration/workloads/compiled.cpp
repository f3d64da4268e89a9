// Input for timing a compiler. STEPS is how much it has to evaluate at compile time.
#include <map>
#include <vector>

#ifndef STEPS
#define STEPS 1
#endif

constexpr unsigned mix(unsigned steps) {
  unsigned x = 1;
  for (unsigned i = 0; i < steps; i++) x = (x * 69069U + i) ^ (x >> 7U);
  return x;
}
constexpr unsigned kSeed = mix(STEPS);

std::vector<unsigned> frequent(const std::vector<unsigned>& values) {
  std::map<unsigned, int> counts;
  std::vector<unsigned> found;
  for (const unsigned value : values) {
    if (++counts[value ^ kSeed] == 2) found.push_back(value);
  }
  return found;
}
