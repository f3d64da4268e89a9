#include "collector/recording/output/segment_schedule.h"

#include <algorithm>

namespace prof::recording {
namespace {

int64_t later_by(int64_t time_ns, std::chrono::nanoseconds length) {
  return time_ns + std::min(length.count(), INT64_MAX - time_ns);
}

}  // namespace

int64_t SegmentSchedule::next_change_ns() const {
  int64_t time_ns = INT64_MAX;
  for (const Entry& entry : entries_)
    time_ns = std::min(time_ns, !entry.has_begun || entry.subscription.is_withdrawn() ? 0 : entry.until_ns);
  return time_ns;
}

int64_t SegmentSchedule::next_boundary_ns() const {
  int64_t time_ns = next_change_ns();
  for (const Entry& entry : entries_) {
    if (entry.open) time_ns = std::min(time_ns, entry.period_end_ns);
  }
  return time_ns;
}

void SegmentSchedule::end_generation(const Boundary& boundary, bool was_sampled, bool samples_anyway) {
  for (Entry& entry : entries_) {
    const int64_t past_ns = entry.subscription.request.past.count();
    if (entry.has_begun || past_ns == 0 || !was_sampled) continue;
    begin(entry, boundary.time_ns);
    open(entry, boundary, std::min(past_ns, boundary.time_ns));
  }
  entries_.remove_if([&](Entry& entry) {
    const bool has_ended = entry.subscription.is_withdrawn() || boundary.time_ns >= entry.until_ns;
    if (has_ended) close(entry, boundary.generation);
    return has_ended;
  });
  const bool goes_idle = !samples_anyway && !wants_samples();
  for (Entry& entry : entries_) {
    if (boundary.time_ns >= entry.period_end_ns || (goes_idle && !entry.subscription.spans_idle_time))
      close(entry, boundary.generation);
  }
}

void SegmentSchedule::begin_generation(const Boundary& boundary, bool is_sampled) {
  for (Entry& entry : entries_) {
    if (!entry.has_begun) begin(entry, boundary.time_ns);
    if (!entry.open && entry.subscription.next_sink && (is_sampled || entry.subscription.spans_idle_time))
      open(entry, boundary, 0);
  }
}

bool SegmentSchedule::wants_samples() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.subscription.request.wakes; });
}

bool SegmentSchedule::wants_waits() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.subscription.request.wall; });
}

void SegmentSchedule::begin(Entry& entry, int64_t time_ns) {
  entry.has_begun = true;
  entry.until_ns = later_by(time_ns, entry.subscription.request.length);
}

void SegmentSchedule::open(Entry& entry, const Boundary& boundary, int64_t past_ns) {
  const SegmentRequest& request = entry.subscription.request;
  const SegmentStart start{boundary.time_ns - past_ns, boundary.unix_ns - past_ns, request.wall};
  entry.open = next_id_++;
  output_.open(*entry.open, entry.subscription.next_sink(), start, boundary.generation, past_ns != 0);
  if (request.period.count() == 0) return;
  // Counting from when the last period was due keeps late boundaries from adding up.
  const int64_t next_ns = later_by(std::min(entry.period_end_ns, start.time_ns), request.period);
  const bool is_near = next_ns - boundary.time_ns < request.period.count() / 2;
  entry.period_end_ns = is_near ? later_by(boundary.time_ns, request.period) : next_ns;
}

void SegmentSchedule::close(Entry& entry, Generation last) {
  if (entry.open) output_.close(*std::exchange(entry.open, std::nullopt), last);
}

}  // namespace prof::recording
