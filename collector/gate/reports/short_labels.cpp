#include "collector/gate/reports/short_labels.h"

#include "collector/analysis/short_names.h"

namespace prof::gate {
namespace {

void add_names(Comparison& comparison, std::vector<std::string*>& names) {
  const auto add_function = [&](TreeFunction& function) {
    names.insert(names.end(), {&function.name, &function.qualifier});
  };
  for (FunctionChange& row : comparison.functions) add_function(row.function);
  for (PathChange& path : comparison.paths) names.push_back(&path.function);
  for (auto* culprits : {&comparison.evidence.culprits, &comparison.evidence.gains, &comparison.changes}) {
    for (Culprit& culprit : *culprits) {
      add_function(culprit.function);
      add_function(culprit.site);
      if (culprit.callee) add_function(*culprit.callee);
      for (std::string& name : culprit.path) names.push_back(&name);
    }
  }
}

}  // namespace

ComparisonResult with_short_names(ComparisonResult result) {
  std::vector<std::string*> places;
  add_names(result.whole, places);
  for (LabelledComparison& labelled : result.labels) add_names(labelled.comparison, places);
  std::vector<std::string_view> names;
  names.reserve(places.size());
  for (const std::string* place : places) names.emplace_back(*place);
  std::vector<std::string> shortened = analysis::short_names(names);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = std::move(shortened[i]);
  return result;
}

}  // namespace prof::gate
