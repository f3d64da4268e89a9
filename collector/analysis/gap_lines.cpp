#include "collector/analysis/gap_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/interner.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

// Below both pairs, start-up and rounding to ticks explain a gap.
constexpr int64_t kNotableGapNs = 20'000'000;
constexpr double kNotableGapShare = 0.02;
constexpr int64_t kNotableRestNs = 50'000'000;
constexpr double kNotableRestShare = 0.1;
constexpr size_t kMostPlacesNamed = 3;

struct CauseOfGaps {
  int64_t cpu_ns = 0;
  std::vector<const Unsampled*> places;
};

std::string place_text(const Unsampled& gap, bool with_time) {
  const std::string threads = gap.threads == 1
                                  ? fmt::format("thread {} ({})", gap.tid, gap.thread)
                                  : fmt::format("{} threads named {}", format_count(gap.threads), gap.thread);
  return fmt::format("{} of {}{}", threads, base_name(gap.program),
                     with_time ? ": " + format_duration(gap.cpu_ns) : "");
}

std::string places_text(const CauseOfGaps& cause) {
  std::string text;
  size_t named = 0;
  for (const Unsampled* gap : cause.places) {
    if (gap->program.empty() || named == kMostPlacesNamed) continue;
    text += (named++ == 0 ? ", in " : "; ") + place_text(*gap, cause.places.size() > 1);
  }
  return named != 0 && named < cause.places.size() ? text + "; and others" : text;
}

std::string amount_text(int64_t ns, const Summary& summary) {
  return fmt::format("{} of the CPU time used is in no sample ({})",
                     format_percent(share(std::min(ns, summary.cpu_ns), summary.cpu_ns)),
                     format_duration(ns));
}

}  // namespace

GapLines describe_gaps(const Summary& summary, int64_t sampled_cpu_ns) {
  std::vector<const Unsampled*> gaps;
  for (const Unsampled& gap : summary.unsampled) gaps.push_back(&gap);
  std::ranges::stable_sort(gaps, std::greater(), &Unsampled::cpu_ns);
  std::vector<CauseOfGaps> causes;
  Interner<std::string_view> index_of;
  int64_t rest_ns = summary.cpu_ns - sampled_cpu_ns;
  for (const Unsampled* gap : gaps) {
    const size_t index = index_of.id(gap->cause);
    if (index == causes.size()) causes.emplace_back();
    causes[index].cpu_ns =
        std::min(causes[index].cpu_ns + gap->cpu_ns, std::max(summary.cpu_ns, gap->cpu_ns));
    causes[index].places.push_back(gap);
    rest_ns = std::max<int64_t>(rest_ns - gap->cpu_ns, 0);
  }
  std::ranges::stable_sort(causes, std::greater(), &CauseOfGaps::cpu_ns);

  GapLines lines;
  for (const CauseOfGaps& cause : causes) {
    const bool notable =
        cause.cpu_ns >= kNotableGapNs && share(cause.cpu_ns, summary.cpu_ns) >= kNotableGapShare;
    const std::string& why = cause.places.front()->cause;
    const std::string line =
        fmt::format("{}{}: {}", amount_text(cause.cpu_ns, summary), places_text(cause), why);
    if (notable) {
      lines.notable.push_back({why, line});
    } else {
      lines.minor.push_back(line);
    }
  }
  if (sampled_cpu_ns > 0 && rest_ns > kNotableRestNs && share(rest_ns, summary.cpu_ns) > kNotableRestShare) {
    lines.notable.push_back(
        {"unseen", amount_text(rest_ns, summary) + ", and in no thread that the collector saw: " +
                       (summary.unprofiled.empty()
                            ? "it was used in exiting, or by threads and processes that ended first"
                            : "it includes that of the programs that were not profiled")});
  }
  return lines;
}

}  // namespace prof::analysis
