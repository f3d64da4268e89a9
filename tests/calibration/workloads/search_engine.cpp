// Indexes made-up documents and answers queries. RANKINGS is how many result lists it ranks. PADDING spreads
// the documents' weights over more cache lines, and adds no instruction.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

#ifndef RANKINGS
#define RANKINGS 1000
#endif
#ifndef PADDING
#define PADDING 0
#endif

namespace {

constexpr size_t kDocuments = 20000;
constexpr size_t kWordsPerDocument = 24;
constexpr size_t kResults = 200;

struct Weight {
  std::array<uint32_t, 1 + PADDING> fields;
};
using Index = std::unordered_map<std::string, std::vector<uint32_t>>;

std::string random_word(std::mt19937& random) {
  return "word" + std::to_string(random() % (1 + random() % 2000));
}

__attribute__((noinline)) Index build_index(std::mt19937& random) {
  Index index;
  for (uint32_t document = 0; document < kDocuments; document++) {
    for (size_t i = 0; i < kWordsPerDocument; i++) index[random_word(random)].push_back(document);
  }
  return index;
}

__attribute__((noinline)) size_t intersect(Index& index, std::mt19937& random) {
  size_t found = 0;
  for (int query = 0; query < 6000; query++) {
    const std::vector<uint32_t>& first = index[random_word(random)];
    const std::vector<uint32_t>& second = index[random_word(random)];
    std::vector<uint32_t> both;
    std::set_intersection(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(both));
    found += both.size();
  }
  return found;
}

__attribute__((noinline)) uint32_t follow_links(std::mt19937& random) {
  std::vector<Weight> weights(kDocuments);
  for (Weight& weight : weights) weight.fields[0] = random();
  uint32_t at = 0;
  for (uint32_t step = 0; step < 4'000'000; step++) at = (weights[at].fields[0] + step) % kDocuments;
  return at;
}

__attribute__((noinline)) double rank(std::mt19937& random) {
  std::vector<double> scores(kResults);
  for (double& score : scores) score = std::log1p(static_cast<double>(random() % 10000));
  std::sort(scores.begin(), scores.end());
  return scores.back();
}

}  // namespace

int main() {
  std::mt19937 random(1);
  Index index = build_index(random);
  const size_t found = intersect(index, random) + follow_links(random);
  double best = 0;
  for (int i = 0; i < RANKINGS; i++) best += rank(random);
  std::printf("%zu %f\n", found, best);
}
