// Spends most of its time in the standard library, below four instances of one template. Quick to compile.
#include <algorithm>
#include <cstdio>
#include <unordered_map>
#include <vector>

template <int N>
struct Key {
  unsigned value;
  bool operator<(const Key& other) const { return (value ^ N) < (other.value ^ N); }
};

template <int N>
[[gnu::noinline]] long tally(unsigned& seed) {
  std::vector<Key<N>> keys(4000);
  for (Key<N>& key : keys) key.value = seed = seed * 1664525 + 1013904223;
  std::sort(keys.begin(), keys.end());
  std::unordered_map<unsigned, long> sums;
  for (const Key<N>& key : keys) sums[key.value % 777] += key.value;
  long total = static_cast<long>(sums.size());
  if constexpr (N > 0) total += tally<N - 1>(seed);
  return total;
}

int main() {
  unsigned seed = 1;
  long total = 0;
  for (int round = 0; round < 300; round++) total += tally<3>(seed);
  std::printf("%ld\n", total);
}
