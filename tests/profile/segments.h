// A recording of a service, and its segments as --rotate writes them.
#pragma once

#include <algorithm>

#include "tests/profile/profile_builder.h"

namespace prof {

inline constexpr int64_t kTestMs = 1'000'000;

// 90 ms, in which a worker starts, a tid is used twice, and spans cross boundaries.
inline Profile service_recording(uint64_t recording = 7) {
  Profile profile = ProfileBuilder()
                        .folded("main;early 30\nmain;serve;+parse 30\nmain;late 30")
                        .thread("io")
                        .labels({{"request", "a"}})
                        .folded("start;read 40")
                        .thread("again")
                        .labels({})
                        .folded("start;write 20")
                        .thread("worker", "helper")
                        .folded("main;help 50")
                        .build();
  profile.threads[2].tid = profile.threads[1].tid;
  const std::vector<Stretch> lives = {{0, 90}, {0, 40}, {45, 65}, {40, 90}};
  for (size_t id = 0; id < lives.size(); ++id) {
    profile.threads[id].start_ns = lives[id].start_ns * kTestMs;
    profile.threads[id].end_ns = lives[id].end_ns * kTestMs;
  }
  for (Sample& sample : profile.samples) sample.time_ns += profile.threads[sample.thread].start_ns;
  std::ranges::stable_sort(profile.samples, {}, &Sample::time_ns);
  profile.processes[0].end_ns = profile.processes[1].end_ns = profile.summary.duration_ns = 90 * kTestMs;
  profile.processes[1].start_ns = 40 * kTestMs;
  profile.processes[1].parent = 0;
  profile.spans = {{0, "step", 20 * kTestMs, 35 * kTestMs}, {0, "job", 10 * kTestMs, 80 * kTestMs}};
  profile.summary.start_unix_ns = 1'700'000'000'000 * kTestMs;
  profile.summary.lost = {{"ring full", 90}};
  profile.summary.recording = recording;
  return profile;
}

// Its rows of threads are in reverse, so that no id can be relied on.
inline Profile segment_of(const Profile& whole, int64_t from_ms, int64_t to_ms) {
  const int64_t from_ns = from_ms * kTestMs;
  const int64_t to_ns = to_ms * kTestMs;
  const auto cut = [&](auto row, auto& rows) {
    if (row.end_ns <= from_ns || row.start_ns >= to_ns) return kNone;
    row.start_ns = std::max(row.start_ns, from_ns) - from_ns;
    row.end_ns = std::min(row.end_ns, to_ns) - from_ns;
    rows.push_back(row);
    return static_cast<uint32_t>(rows.size() - 1);
  };
  Profile segment = whole;
  segment.processes.clear();
  segment.threads.clear();
  segment.spans.clear();
  segment.samples.clear();
  for (const Process& process : whole.processes) cut(process, segment.processes);
  std::vector<ThreadId> threads(whole.threads.size());
  for (size_t id = threads.size(); id-- > 0;) threads[id] = cut(whole.threads[id], segment.threads);
  for (const Span& span : whole.spans) {
    if (span.end_ns <= from_ns || span.end_ns > to_ns) continue;
    segment.spans.push_back(
        {threads[span.thread], span.name, span.start_ns - from_ns, span.end_ns - from_ns});
  }
  segment.summary.cpu_ns = 0;
  for (Sample sample : whole.samples) {
    if (sample.time_ns <= from_ns || sample.time_ns > to_ns) continue;
    sample.time_ns -= from_ns;
    sample.thread = threads[sample.thread];
    segment.samples.push_back(sample);
    if (on_cpu(sample.state)) segment.summary.cpu_ns += sample.value;
  }
  segment.summary.start_unix_ns += from_ns;
  segment.summary.duration_ns = to_ns - from_ns;
  segment.summary.lost = {{"ring full", to_ms - from_ms}};
  return segment;
}

}  // namespace prof
