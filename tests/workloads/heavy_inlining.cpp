// Runs standard containers, algorithms and regular expressions: many inline frames at every address.
#include <algorithm>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <unordered_map>

template <int N>
struct Key {
  unsigned value;
  bool operator<(const Key& other) const { return (value ^ N) < (other.value ^ N); }
};

template <int N>
size_t sort_and_count(std::mt19937& random) {
  std::vector<Key<N>> keys(4000);
  std::generate(keys.begin(), keys.end(), [&] { return Key<N>{static_cast<unsigned>(random())}; });
  std::sort(keys.begin(), keys.end());
  std::map<Key<N>, int> counts;
  std::unordered_map<unsigned, size_t> sums;
  for (auto& key : keys) {
    counts[{key.value % 999}]++;
    sums[key.value % 777] += key.value;
  }
  const size_t total = std::accumulate(sums.begin(), sums.end(), counts.size(),
                                       [](size_t sum, auto& entry) { return sum + entry.second; });
  if constexpr (N > 0) {
    return total + sort_and_count<N - 1>(random);
  } else {
    return total;
  }
}

int main() {
  std::mt19937 random(1);
  size_t total = 0;
  const std::regex address("([a-z]+)@([a-z]+)[.](com|org)");
  for (int round = 0; round < 220; round++) {
    total += sort_and_count<15>(random);
    for (int i = 0; i < 300; i++) {
      total += std::regex_search("some text user@example.org " + std::to_string(i), address) ? 1 : 0;
    }
  }
  std::printf("%zu\n", total);
}
