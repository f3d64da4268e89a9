#include "collector/analysis/quality.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "collector/analysis/alerts.h"
#include "collector/analysis/frames.h"
#include "collector/analysis/gap_lines.h"
#include "collector/analysis/hints.h"
#include "collector/analysis/scripts.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

constexpr uint64_t kFewSamples = 100;          // a share of 50% is then uncertain by 10 points
constexpr uint64_t kSamplesForARate = 10;      // fewer are mostly start-up, which is not sampled by a clock
constexpr double kNotableShortfall = 0.1;      // of the rate; healthy recordings stay within 5%
constexpr int64_t kNotableCpuNs = 50'000'000;  // below this, start-up and rounding to ticks explain any gap
constexpr double kNotableTruncation = 0.01;

std::string causes_text(const std::map<std::string, uint64_t>& causes) {
  std::string text;
  for (const auto& [cause, count] : causes) {
    if (count > 0) text += fmt::format("{}{}: {}", text.empty() ? " (" : "; ", cause, format_count(count));
  }
  return text.empty() ? text : text + ")";
}

void count_samples(std::span<const Sample> samples, std::vector<int64_t>& counts, Quality& quality) {
  uint64_t on_a_cpu = 0;
  uint64_t timeless = 0;
  for (const Sample& sample : samples) {
    ++counts[sample.stack];
    on_a_cpu += on_cpu(sample.state) ? 1 : 0;
    timeless += sample.state == SampleState::none ? 1 : 0;
  }
  quality.samples += on_a_cpu;
  quality.wait_samples += samples.size() - on_a_cpu - timeless;
}

void count_time(const Profile& profile, Quality& quality) {
  for (const Sample& sample : profile.samples) {
    if (on_cpu(sample.state)) quality.sampled_cpu_ns += sample.value;
    if (sample.state == SampleState::kernel) quality.kernel_ns += sample.value;
    if (sample.state == SampleState::waiting) quality.waiting_ns += sample.value;
    if (sample.state == SampleState::runnable) quality.runnable_ns += sample.value;
  }
  for (const auto& [cause, count] : profile.summary.lost) quality.lost_samples += count;
  quality.cpu_ns = profile.summary.cpu_ns;
  if (quality.sampled_cpu_ns > 0)
    quality.rate_hz = static_cast<double>(quality.samples) / to_seconds(quality.sampled_cpu_ns);
}

// A stack counts once, however many of its frames are missing.
void count_stacks(const Profile& profile, const std::vector<int64_t>& counts, Quality& quality) {
  enum : uint8_t { truncated = 1, gap = 2, unread = 4 };
  std::vector<uint8_t> flaws(counts.size());
  std::array<int64_t, (truncated | gap | unread) + 1> by_flaws{};
  for (StackId id = 0; id < counts.size(); ++id) {
    const Marker marker = physical_function(profile, id).marker;
    if (const StackId parent = profile.stacks[id].parent; parent != kNone) flaws[id] = flaws[parent];
    if (marker == Marker::truncated) flaws[id] |= truncated;
    if (marker == Marker::gap) flaws[id] |= gap;
    if (marker == Marker::unread) flaws[id] |= unread;
    by_flaws.at(flaws[id]) += counts[id];
  }
  const auto share_with = [&](unsigned flaw) {
    int64_t count = 0;
    for (unsigned set = 0; set < by_flaws.size(); ++set) count += (set & flaw) != 0 ? by_flaws.at(set) : 0;
    return share(count, std::accumulate(by_flaws.begin(), by_flaws.end(), int64_t{0}));
  };
  quality.truncated_stacks = share_with(truncated);
  quality.stacks_with_gap = share_with(gap);
  quality.stacks_with_unread_frames = share_with(unread);
  quality.complete_stacks = 1 - share_with(truncated | gap | unread);
}

// Synthetic frames are not code, so they count neither as named nor as unnamed.
void count_frames(const Profile& profile, const InterpreterFold& fold, std::vector<int64_t> counts,
                  Quality& quality) {
  struct Frames {
    int64_t all = 0;
    int64_t unnamed = 0;
    void add(const Function& function, int64_t count) {
      all += count;
      unnamed += function.named ? 0 : count;
    }
  };
  Frames machine;
  Frames shown;
  std::vector<int64_t> folded(fold.is_active() ? counts.size()
                                               : 0);  // the part of `counts` that it applies to
  for (auto id = static_cast<StackId>(counts.size()); id-- > 0;) {
    const Function& function = physical_function(profile, id);
    if (fold.applies_to(id)) folded[id] = counts[id];
    if (function.kind != FrameKind::synthetic) {
      if (!is_script(function)) machine.add(function, counts[id]);
      shown.add(function, counts[id] - (fold.covers(id) ? folded[id] : 0));
    }
    const StackId parent = profile.stacks[id].parent;
    if (parent == kNone) continue;
    counts[parent] += counts[id];
    if (fold.is_active()) folded[parent] += folded[id];
  }
  quality.named_frames = 1 - share(machine.unnamed, machine.all);
  quality.named_shown_frames = 1 - share(shown.unnamed, shown.all);
}

// An exec gives a process and its first thread new rows. Pids cannot be counted, since they are used again.
void count_tasks(const Profile& profile, Quality& quality) {
  const auto follows_exec = [&](const Process& process) {
    return process.parent != kNone && profile.processes[process.parent].pid == process.pid;
  };
  quality.processes = profile.processes.size() - std::ranges::count_if(profile.processes, follows_exec);
  quality.threads = std::ranges::count_if(profile.threads, [&](const Thread& thread) {
    const Process& process = profile.processes[thread.process];
    return thread.tid != process.pid || !follows_exec(process);
  });
}

std::vector<std::string> time_statement_of(const Profile& profile, const InterpreterFold& fold,
                                           const Quality& quality) {
  const Summary& summary = profile.summary;
  std::vector<std::string> lines;
  lines.push_back(fmt::format(
      "{} at {:.0f} Hz ({} asked, {} clock) from {} in {}, over {}{}",
      format_count(quality.samples, "sample", "samples"), quality.rate_hz, summary.frequency_hz,
      summary.clock.empty() ? "unknown" : summary.clock, format_count(quality.threads, "thread", "threads"),
      format_count(quality.processes, "process", "processes"), format_duration(summary.duration_ns),
      summary.runs > 1 ? fmt::format(" ({} runs)", summary.runs) : ""));

  std::string cpu = fmt::format("CPU time: {} sampled", format_duration(quality.sampled_cpu_ns));
  if (quality.cpu_ns > 0) {
    cpu += fmt::format(" of {} used ({})", format_duration(quality.cpu_ns),
                       format_percent(share(quality.sampled_cpu_ns, quality.cpu_ns)));
  }
  if (quality.kernel_ns > 0) {
    cpu +=
        fmt::format(", {} in the kernel", format_percent(share(quality.kernel_ns, quality.sampled_cpu_ns)));
  }
  lines.push_back(cpu);
  if (summary.wall) {
    lines.push_back(fmt::format("Off the CPU: {} waiting, {} runnable, summed over threads",
                                format_duration(quality.waiting_ns), format_duration(quality.runnable_ns)));
  }
  std::string whole = format_count(quality.lost_samples, "sample lost", "samples lost");
  if (quality.samples + quality.wait_samples > 0 || !profile.heap.empty()) {
    whole += fmt::format(", {} of stacks complete", format_percent(quality.complete_stacks));
    if (quality.stacks_with_gap > 0)
      whole += fmt::format(" and {} with a {}", format_percent(quality.stacks_with_gap),
                           marker_function(Marker::gap).name);
    if (quality.stacks_with_unread_frames > 0)
      whole += fmt::format(" and {} with {}", format_percent(quality.stacks_with_unread_frames),
                           marker_function(Marker::unread).name);
    whole += fold.is_active()
                 ? fmt::format(", {} of shown frames named", format_percent(quality.named_shown_frames))
                 : fmt::format(", {} of {}frames named", format_percent(quality.named_frames),
                               has_scripts(profile) ? "native " : "");
  }
  lines.push_back(whole);
  return lines;
}

void make_statement(const Profile& profile, const InterpreterFold& fold, Quality& quality) {
  quality.time_statement = time_statement_of(profile, fold, quality);
  std::vector<std::string>& memory = quality.memory_statement;
  if (quality.heap) memory = heap_statement(profile, *quality.heap);
  if (std::optional<std::string> resident = resident_statement(profile))
    memory.push_back(std::move(*resident));
  // Memory comes first for one who asked for it.
  std::vector<std::string>& all = quality.statement = quality.time_statement;
  all.insert(quality.heap ? all.begin() : all.end(), memory.begin(), memory.end());
}

std::string why_empty(const Profile& profile, const Quality& quality) {
  if (profile.summary.growing) return "none has been written yet";
  if (!profile.summary.finished) return "the file ends before any was written";
  if (quality.lost_samples > 0) return "all were lost";
  if (profile.processes.empty() && profile.summary.unprofiled.empty()) return "no process loaded libprof.so";
  if (!profile.summary.unprofiled.empty() && (profile.threads.empty() || quality.cpu_ns < kNotableCpuNs)) {
    return "the work was done by programs that could not be profiled, or was too short";
  }
  if (quality.cpu_ns >= kNotableCpuNs && !profile.summary.unsampled.empty())
    return "no thread that ran could be sampled";
  if (quality.cpu_ns >= kNotableCpuNs) {
    return fmt::format("{} of CPU time was used, but in unprofiled programs or while recording was off",
                       format_duration(quality.cpu_ns));
  }
  return fmt::format("the program used only {} of CPU time; give it more work{}",
                     format_duration(quality.cpu_ns),
                     profile.summary.wall ? "" : ", or record with --wall to see where it waits");
}

std::vector<Warning> warnings_of(const Profile& profile, const Quality& quality, const GapLines& gaps) {
  const Summary& summary = profile.summary;
  std::vector<Warning> lines;
  // The file stores these without a topic, so each is its own.
  for (const std::string& line : summary.warnings) lines.push_back({line, line});
  if (!summary.finished && lines.empty()) lines.push_back({"unfinished", "the recording did not finish"});
  if (!summary.gaps.empty()) lines.push_back({"segments", describe_missing_segments(summary)});
  if (profile.samples.empty() && profile.heap.empty())
    lines.push_back({"empty", "no samples: " + why_empty(profile, quality)});
  if (quality.lost_samples > 0) {
    lines.push_back({"lost", format_count(quality.lost_samples, "sample was lost", "samples were lost") +
                                 causes_text(summary.lost)});
  }
  if (quality.truncated_stacks > kNotableTruncation) {
    lines.push_back(
        {"truncated", fmt::format("{} of stacks do not reach their root, and start with {}{}",
                                  format_percent(quality.truncated_stacks),
                                  marker_function(Marker::truncated).name, causes_text(summary.truncated))});
  }
  if (quality.stacks_with_unread_frames > kNotableTruncation) {
    lines.push_back(
        {"unread", fmt::format("{} of stacks lack frames of a script, and have {} in their place: "
                               "prof info gives the causes",
                               format_percent(quality.stacks_with_unread_frames),
                               marker_function(Marker::unread).name)});
  }
  lines.insert(lines.end(), gaps.notable.begin(), gaps.notable.end());
  return lines;
}

std::vector<Warning> unprofiled_of(const Summary& summary) {
  std::map<std::string_view, Unprofiled> by_path;
  for (const Unprofiled& program : summary.unprofiled) {
    const auto [entry, is_first] = by_path.try_emplace(program.path, program);
    if (!is_first) entry->second.count += program.count;
  }
  std::vector<Warning> lines;
  lines.reserve(by_path.size());
  for (const auto& [path, program] : by_path) {
    lines.push_back(
        {program.path,
         fmt::format("{} was not profiled{}: {}", path,
                     program.count > 1 ? fmt::format(" ({} times)", format_count(program.count)) : "",
                     program.reason)});
  }
  return lines;
}

std::vector<std::string> clock_hints(const Summary& summary, const Quality& quality) {
  std::vector<std::string> lines;
  if (quality.samples == 0) return lines;
  if (summary.clock == "timer" && quality.samples >= kSamplesForARate &&
      quality.rate_hz < summary.frequency_hz * (1 - kNotableShortfall)) {
    lines.push_back(fmt::format(
        "the timer clock fires only on the kernel's tick, so the rate was {:.0f} Hz, not {}. Totals hold, "
        "but work that repeats in step with the tick can be misattributed. {}",
        quality.rate_hz, summary.frequency_hz,
        summary.timer_asked
            ? "The default clock gives the full rate where perf events are allowed"
            : "The full rate needs perf events. Where they are forbidden, this allows them: sudo sysctl "
              "kernel.perf_event_paranoid=2 (in Docker, run with --cap-add PERFMON)"));
  }
  if (quality.samples < kFewSamples) {
    // Two standard errors of a share of one half.
    lines.push_back(
        fmt::format("with so few samples, a share of CPU time may be off by {:.0f} points: record for longer",
                    100 / std::sqrt(static_cast<double>(quality.samples))));
  }
  return lines;
}

// Gives only the hints on names.
Quality assess_samples(ProfileSource source, const SampleVisitor& visit, const InterpreterFold& fold) {
  const Profile& profile = source.profile();
  Quality quality;
  std::vector<int64_t> counts(profile.stacks.size());
  UnnamedCode unnamed(profile, fold);
  Alerts alerts(profile, bad_endings(profile));
  source.for_each_batch([&](std::span<const Sample> samples) {
    count_samples(samples, counts, quality);
    unnamed.add(samples);
    alerts.add(samples);
    if (visit) visit(samples);
  });
  for (const HeapChange& change : profile.heap)
    counts[change.stack] += std::max<int64_t>(change.allocated, change.live);
  quality.heap = heap_totals(profile);
  count_time(profile, quality);
  count_stacks(profile, counts, quality);
  count_frames(profile, fold, std::move(counts), quality);
  count_tasks(profile, quality);
  make_statement(profile, fold, quality);
  const GapLines gaps = describe_gaps(profile.summary, quality.sampled_cpu_ns);
  quality.by_topic = warnings_of(profile, quality, gaps);
  for (const Warning& warning : quality.by_topic) quality.warnings.push_back(warning.text);
  quality.minor_gaps = gaps.minor;
  for (const Warning& warning : unprofiled_of(profile.summary)) {
    quality.unprofiled.push_back(warning.text);
    quality.by_topic.push_back(warning);
  }
  quality.hints = unnamed.hints();
  quality.alerts = alerts.lines();
  return quality;
}

void add_hints(Quality& quality, const std::vector<std::string>& hints) {
  quality.hints.insert(quality.hints.end(), hints.begin(), hints.end());
}

}  // namespace

std::string describe_missing_segments(const Summary& summary) {
  int64_t missing_ns = 0;
  for (const Stretch& gap : summary.gaps) missing_ns += gap.end_ns - gap.start_ns;
  return fmt::format("the merged segments have {}: {} of {} is in none of them, first at {}",
                     format_count(summary.gaps.size(), "gap", "gaps"), format_duration(missing_ns),
                     format_duration(summary.duration_ns), format_duration(summary.gaps.front().start_ns));
}

Quality assess_quality(ProfileSource source, const SampleVisitor& visit, const InterpreterFold& fold) {
  const Profile& profile = source.profile();
  Quality quality = assess_samples(source, visit, fold);
  if (quality.heap) {
    const Metric& peak = *std::ranges::find(profile.metrics, HeapMeasure::peak, &Metric::heap);
    add_hints(quality, heap_hints(profile, *quality.heap, peak, quality.heap->peak));
  }
  add_hints(quality, clock_hints(profile.summary, quality));
  return quality;
}

Quality assess_and_select(ProfileSource source, const Selection& selection, const SampleVisitor& visit,
                          const InterpreterFold& fold) {
  const Profile& profile = source.profile();
  if (selects_heap(profile, selection)) {
    visit(heap_samples(profile, selection));
    Quality quality = assess_samples(source, {}, fold);
    if (quality.heap) {
      add_hints(quality, heap_hints(profile, *quality.heap, metric_named(profile, selection.metric),
                                    heap_total(profile, selection)));
    }
    return quality;
  }
  const SampleFilter filter(profile, selection);
  std::vector<Sample> room;
  return assess_quality(
      source, [&](std::span<const Sample> samples) { visit(filter.select(samples, room)); }, fold);
}

}  // namespace prof::analysis
