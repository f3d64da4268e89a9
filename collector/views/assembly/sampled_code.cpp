#include "collector/views/assembly/sampled_code.h"

#include <algorithm>

#include "collector/analysis/ranking.h"
#include "collector/base/error.h"
#include "collector/symbols/build_id_index.h"

namespace prof::views {
namespace {

std::vector<bool> locations_on_stacks(const Profile& profile, std::span<const Sample> samples) {
  std::vector<bool> stacks(profile.stacks.size());
  std::vector<bool> locations(profile.locations.size());
  for (const Sample& sample : samples) {
    for (StackId id = sample.stack; id != kNone && !stacks[id]; id = profile.stacks[id].parent)
      stacks[id] = locations[profile.stacks[id].location] = true;
  }
  return locations;
}

}  // namespace

SampledCode::SampledCode(const Profile& profile, std::span<const Sample> samples,
                         const analysis::FunctionIndex& functions, std::span<const analysis::Key> keys,
                         const std::vector<std::string>& folders)
    : profile_(profile),
      options_{.debug_directories = folders, .index = std::make_shared<symbols::BuildIdIndex>(folders)},
      functions_(keys.size()) {
  std::vector<Parts*> wanted(functions.size());
  for (size_t i = 0; i < keys.size(); ++i) wanted[keys[i]] = &functions_[i];

  // A return address less one lies within its call, so a leaf and a caller may share an instruction.
  Interner<Place> places;
  std::vector<analysis::Key> place_of(profile.locations.size(), places.id({}));
  const std::vector<bool> is_sampled = locations_on_stacks(profile, samples);
  for (LocationId id = 0; id < place_of.size(); ++id) {
    const Location& location = profile.locations[id];
    for (size_t depth = 0; is_sampled[id] && depth < location.frames.size(); ++depth) {
      Parts* function = wanted[functions.key(location.frames[depth].function)];
      if (function == nullptr) continue;
      try {
        place_of[id] = places.id(add(*function, location, depth));
      } catch (const Error& error) {
        function->problems.insert(error.what());
      }
    }
  }

  find_callees(samples, places, place_of);
  const analysis::CostTree tree(profile, samples,
                                [&](const analysis::Frame& frame) { return place_of[frame.location]; });
  const std::vector<analysis::Cost> costs = tree.costs_by_key(places.size());
  for (Parts& function : functions_) {
    for (Part& part : function.parts) {
      for (auto& [index, cost] : part.costs) {
        cost = costs[places.id({part.code, index})];
        part.sum = {part.sum.self + cost.self, part.sum.total + cost.total};
      }
    }
    std::ranges::stable_sort(function.parts, std::greater(), [](const Part& part) { return part.sum.total; });
  }
}

void SampledCode::find_callees(std::span<const Sample> samples, const Interner<Place>& places,
                               std::span<const analysis::Key> place_of) {
  std::vector<int64_t> totals(profile_.stacks.size());
  for (const Sample& sample : samples) totals[sample.stack] += sample.value;
  for (auto id = static_cast<StackId>(totals.size()); id-- > 0;) {
    const StackId caller = profile_.stacks[id].parent;
    if (caller == kNone || totals[id] == 0) continue;
    totals[caller] += totals[id];
    const Place& place = places[place_of[profile_.stacks[caller].location]];
    const Function& callee = analysis::physical_function(profile_, id);
    // By its heaviest stack, since a sum would count recursion many times.
    if (place.first != nullptr && (callee.kind == FrameKind::native || callee.kind == FrameKind::generated)) {
      int64_t& value = callees_[place][callee.name];
      value = std::max(value, totals[id]);
    }
  }
}

std::vector<std::pair<std::string_view, int64_t>> SampledCode::callees_at(Place place) const {
  const auto found = callees_.find(place);
  if (found == callees_.end()) return {};
  return analysis::heaviest_first(found->second);
}

Binary& SampledCode::binary_of(ModuleId module) {
  if (module == kNone) throw Error("it stands for time that is in no known code");
  const auto [entry, is_new] = binaries_.try_emplace(module);
  try {
    if (is_new) entry->second.emplace<Binary>(profile_.modules[module], options_);
  } catch (const Error& error) {
    entry->second = error.what();
  }
  if (const auto* why = std::get_if<std::string>(&entry->second)) throw Error(*why);
  return std::get<Binary>(entry->second);
}

SampledCode::Place SampledCode::add(Parts& function, const Location& location, size_t depth) {
  Binary& binary = binary_of(location.module);
  const Binary::Code& code = binary.code_at(location.address);
  const auto part_of = [&](const Binary::Code* wanted) -> Part& {
    const auto found = std::ranges::find(function.parts, wanted, &Part::code);
    return found != function.parts.end() ? *found
                                         : function.parts.emplace_back(Part{&binary, wanted, depth > 0});
  };
  if (depth == 0 && std::ranges::count(function.parts, &code, &Part::code) == 0) {
    for (const Binary::Code* member : binary.family_at(location.address)) part_of(member);
  }
  const size_t index = code.index_of(location.address);
  part_of(&code).costs[index];
  function.names.insert(profile_.functions[location.frames[depth].function].name);
  return {&code, index};
}

}  // namespace prof::views
