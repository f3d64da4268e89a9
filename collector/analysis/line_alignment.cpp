#include "collector/analysis/line_alignment.h"

#include <algorithm>
#include <map>

namespace prof::analysis {
namespace {

// One edit is likelier than a function that each version has and the other lacks, but two edits are not.
constexpr int64_t kScoreOfPair = 4;
constexpr int64_t kCostOfEdit = 3;
// These keep the work linear in a generated file of thousands of lambdas.
constexpr size_t kFarthestNamesake = 8;
constexpr size_t kLongestLookBack = 256;

// A possible pair, and the best chain of pairs that ends with it.
struct Link {
  size_t before = 0;
  size_t after = 0;
  int64_t shift = 0;  // in lines
  int64_t score = 0;
  size_t previous = SIZE_MAX;
};

using IndexesByName = std::map<std::string_view, std::vector<size_t>>;

IndexesByName indexes_by_name(std::span<const Definition> definitions) {
  IndexesByName indexes;
  for (size_t i = 0; i < definitions.size(); ++i) indexes[definitions[i].name].push_back(i);
  return indexes;
}

void score_chains(std::vector<Link>& links) {
  for (size_t i = 0; i < links.size(); ++i) {
    Link& link = links[i];
    link.score = kScoreOfPair - (link.shift == 0 ? 0 : kCostOfEdit);
    for (size_t j = i - std::min(i, kLongestLookBack); j < i; ++j) {
      if (links[j].before >= link.before || links[j].after >= link.after) continue;
      const int64_t score = links[j].score + kScoreOfPair - (links[j].shift == link.shift ? 0 : kCostOfEdit);
      if (score < link.score) continue;
      link.score = score;
      link.previous = j;
    }
  }
}

}  // namespace

std::vector<std::pair<size_t, size_t>> align_definitions(std::span<const Definition> before,
                                                         std::span<const Definition> after) {
  const IndexesByName olds = indexes_by_name(before);
  IndexesByName news = indexes_by_name(after);
  std::vector<Link> links;
  for (const auto& [name, indexes] : olds) {
    const std::vector<size_t>& others = news[name];
    for (size_t rank = 0; rank < indexes.size(); ++rank) {
      const size_t middle = rank * others.size() / indexes.size();
      const size_t end = std::min(middle + kFarthestNamesake + 1, others.size());
      for (size_t other = middle - std::min(middle, kFarthestNamesake); other < end; ++other) {
        links.push_back(
            {indexes[rank], others[other], int64_t{after[others[other]].line} - before[indexes[rank]].line});
      }
    }
  }
  std::ranges::sort(links, {}, [](const Link& link) { return std::pair(link.before, link.after); });
  score_chains(links);

  std::vector<std::pair<size_t, size_t>> pairs;
  std::vector<bool> is_paired(before.size());
  size_t last = std::ranges::max_element(links, {}, &Link::score) - links.begin();
  for (; last < links.size(); last = links[last].previous) {
    pairs.emplace_back(links[last].before, links[last].after);
    is_paired[links[last].before] = true;
  }
  // A function that has changed places with others is in no chain.
  for (const auto& [name, indexes] : olds) {
    const std::vector<size_t>& others = news[name];
    if (indexes.size() == 1 && others.size() == 1 && !is_paired[indexes[0]])
      pairs.emplace_back(indexes[0], others[0]);
  }
  return pairs;
}

}  // namespace prof::analysis
