// The floor at a reading is what stays live from then on, so temporaries and the teeth of a sawtooth are not
// in it. It is taken at five marks, which gives four steps.
#include "collector/analysis/trend.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace prof::analysis {
namespace {

constexpr size_t kStepReadings = 32;  // which leaves 16 for the last floor

// In standard deviations of the noise.
constexpr double kSure = 3;
constexpr double kLikely = 2;
constexpr double kSeen = 1;

constexpr double kLeastPace = 0.5;  // of the last step against the usual one; less is levelling off

struct Mark {
  size_t reading = 0;
  double spread = 0;  // how much the choice of reading matters
};

struct Rise {
  Estimate bytes;    // with its sampling error
  double noise = 0;  // a variance, which also covers the program's own ups and downs

  bool exceeds(double deviations) const { return bytes.value >= 0.5 + deviations * std::sqrt(noise); }
};

// As a fraction of the stretch.
double place_of_reading(size_t index) {
  const auto place = static_cast<double>(index);
  return (place + std::fmod(place * place * std::numbers::phi, 1)) / kTrendReadings;
}

// The second lowest, since one reading may fall between the two halves of a realloc.
Mark floor_from(const HeapReadings& readings, size_t first) {
  std::array<size_t, kTrendReadings> all{};
  const std::span order = std::span(all).first(kTrendReadings - first);
  std::iota(order.begin(), order.end(), first);
  std::ranges::partial_sort(order, order.begin() + 4, {}, [&](size_t index) {
    return std::pair(std::round(readings[index].live.value), index);
  });
  return {order[1], readings[order[3]].live.value - readings[order[1]].live.value};
}

Mark highest_among(const HeapReadings& readings, size_t first, size_t end) {
  const std::span part = std::span(readings).subspan(first, end - first);
  const auto highest =
      std::ranges::max_element(part, {}, [](const HeapReading& each) { return each.live.value; });
  return {first + static_cast<size_t>(highest - part.begin())};
}

Rise rise_between(const HeapReadings& readings, Mark from, Mark to) {
  const auto [first, last] = std::minmax(from.reading, to.reading);
  const HeapReading& early = readings[first];
  const HeapReading& late = readings[last];
  // Blocks that are live at both readings add nothing to the error of the difference.
  const double gained = late.live.variance - early.live.variance;
  const double came_and_went = 2 * (late.allocated_variance - early.allocated_variance) - gained;
  const double variance =
      std::max(std::abs(gained), std::min(came_and_went, early.live.variance + late.live.variance));
  // Even exact figures wander, as a queue's do: by no more than their falls show, nor than if each block had
  // come by chance.
  double falls = 0;
  for (size_t index = first; index < last; ++index)
    falls += std::pow(std::max(readings[index].live.value - readings[index + 1].live.value, 0.0), 2);
  const double wander = std::min(2 * falls, early.squares + late.squares);
  return {{readings[to.reading].live.value - readings[from.reading].live.value, variance},
          std::max(variance, wander) + from.spread * from.spread + to.spread * to.spread};
}

}  // namespace

HeapReading HeapReading::of(const HeapChange& change) {
  const Estimate one = HeapAmount::of(change, 1).bytes;
  return {{one.value * change.live, one.variance * change.live},
          one.value * one.value * change.live,
          one.variance * change.allocated};
}

HeapReading& HeapReading::operator+=(const HeapReading& other) {
  live += other.live;
  squares += other.squares;
  allocated_variance += other.allocated_variance;
  return *this;
}

std::array<int64_t, kTrendReadings> reading_times(Stretch stretch) {
  const auto length_ns = static_cast<double>(stretch.end_ns - stretch.start_ns);
  std::array<int64_t, kTrendReadings> times{};
  for (size_t index = 0; index < times.size(); ++index)
    times.at(index) = stretch.start_ns + static_cast<int64_t>(place_of_reading(index) * length_ns);
  times.back() = stretch.end_ns;
  return times;
}

std::optional<Estimate> steady_growth(const HeapReadings& readings) {
  std::array<Mark, 5> floors{};
  for (size_t mark = 0; mark < floors.size(); ++mark)
    floors.at(mark) = floor_from(readings, mark * kStepReadings);
  const Rise later_half = rise_between(readings, floors[2], floors[4]);
  if (!later_half.exceeds(kSure)) return std::nullopt;

  std::array<Rise, 4> steps{};
  for (size_t step = 0; step < steps.size(); ++step)
    steps.at(step) = rise_between(readings, floors.at(step), floors.at(step + 1));
  std::array earlier = {steps[0], steps[1], steps[2]};
  std::ranges::sort(earlier, {}, [](const Rise& rise) { return rise.bytes.value; });
  const Rise& usual = earlier[1];
  const Rise shortfall{{kLeastPace * usual.bytes.value - steps[3].bytes.value},
                       kLeastPace * kLeastPace * usual.bytes.variance + steps[3].bytes.variance};
  if (!steps[3].exceeds(kSeen) || shortfall.exceeds(kLikely)) return std::nullopt;

  // A sawtooth's last tooth rises too, but only lately, and no higher than those before it.
  const bool rose_all_along = steps[0].exceeds(kLikely) && steps[1].exceeds(kSure);
  const Rise top = rise_between(readings, highest_among(readings, 0, 3 * kStepReadings),
                                highest_among(readings, 4 * kStepReadings, kTrendReadings));
  if (!rose_all_along && !(steps[2].exceeds(kSeen) && top.exceeds(kLikely))) return std::nullopt;

  const double part = place_of_reading(4 * kStepReadings + 1) - place_of_reading(2 * kStepReadings + 1);
  return Estimate{later_half.bytes.value / part, later_half.bytes.variance / (part * part)};
}

double least_found_growth(uint32_t interval) {
  constexpr double kSamples = 40;  // then 19 leaks in 20 are found
  return kSamples * interval;
}

}  // namespace prof::analysis
