// Work for the compiler: a process tree, a large binary and many distinct stacks.
// usage: g++ -O2 -c heavy_templates.cpp -o /dev/null
#include <algorithm>
#include <map>
#include <variant>
#include <vector>

template <int N>
struct Key {
  int value;
  bool operator<(const Key& other) const { return value < other.value; }
};

template <int N>
size_t count_keys(size_t size) {
  std::vector<Key<N>> keys(size);
  std::sort(keys.begin(), keys.end());
  std::map<Key<N>, int> counts;
  for (auto& key : keys) counts[key]++;
  if constexpr (N > 0) {
    return counts.size() + count_keys<N - 1>(size);
  } else {
    return 0;
  }
}

size_t instantiate(size_t size) { return count_keys<17>(size); }
