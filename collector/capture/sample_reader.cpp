#include "collector/capture/sample_reader.h"

#include <algorithm>
#include <utility>

namespace prof::capture {
namespace {

// Short turns make room in all rings evenly, and let the Capture see early that one keeps filling.
constexpr uint64_t kTurnsPerRing = 32;

}  // namespace

const CapturedSample* SampleReader::next() {
  BoundedReader& ring = thread_->rings.samples;
  while (!is_done_ && turn_.bytes < ring.capacity() / kTurnsPerRing) {
    const BoundedReader::Record* record = ring.next();
    is_done_ = record == nullptr;
    if (record != nullptr && take(*record)) return &sample_;
  }
  return nullptr;
}

SampleReader::Turn SampleReader::end_turn() {
  BoundedReader& ring = thread_->rings.samples;
  ring.release();
  is_done_ = is_done_ || !ring.has_marked_records();
  return std::exchange(turn_, {});
}

// True if there is a sample to hand out.
bool SampleReader::take(const BoundedReader::Record& record) {
  CapturedThread& thread = *thread_;
  turn_.bytes += record.size;
  std::optional<ParsedSample> parsed = parse_sample(record);
  if (!parsed || !thread.stack.apply(parsed->blocks)) {
    // Later samples would build on blocks that never reached the image.
    thread.rings.samples.give_up();
    turn_.met_damage = true;
    return false;
  }
  int64_t& time_ns = parsed->record.time_ns;
  if (time_ns == 0 || time_ns > drain_ns_) time_ns = drain_ns_;
  ++turn_.records;
  thread.latest_ns = std::max(thread.latest_ns, time_ns);
  const SampleWeight weight =
      (parsed->record.flags & shared::kHeap) == 0 ? account_for(parsed->record) : SampleWeight{};
  if ((parsed->record.flags & (shared::kPaused | shared::kBlocksOnly)) != 0) return false;
  thread.may_be_renamed = true;
  const std::span<const std::byte> stack = thread.stack.bytes_from(parsed->record.image_start);
  sample_ = {std::move(*parsed), &thread, weight, stack, thread.stack.take_unchanged_from()};
  return true;
}

SampleWeight SampleReader::account_for(shared::SampleRecord& record) {
  CapturedThread& thread = *thread_;
  ++thread.new_samples;
  record.previous_cpu_ns = std::max(record.previous_cpu_ns, thread.account.woken_cpu_ns);
  SampleWeight weight =
      thread.weigher.weigh(record.cpu_ns, record.previous_cpu_ns, record.flags, record.time_ns);
  if (record.cpu_ns == 0) weight.ns = estimate_cpu(weight.ns);
  ThreadAccount& account = thread.account;
  if ((record.flags & shared::kPaused) != 0 && record.cpu_ns > record.previous_cpu_ns) {
    turn_.paused_cpu_ns = add_cpu_time(turn_.paused_cpu_ns, record.cpu_ns - record.previous_cpu_ns);
    account.paused_ns = add_cpu_time(account.paused_ns, record.cpu_ns - record.previous_cpu_ns);
  }
  account.sampled_ns = add_cpu_time(account.sampled_ns, weight.ns);
  account.last_record_cpu_ns = record.cpu_ns;
  turn_.latest_cpu_ns = std::max(turn_.latest_cpu_ns, record.cpu_ns);
  return weight;
}

// For a thread that a seccomp filter keeps from reading its CPU clock. Cuts the estimated weight so that the
// sum does not pass the kernel's count.
int64_t SampleReader::estimate_cpu(int64_t estimate_ns) {
  const int64_t latest_cpu_ns = std::max(thread_->latest_cpu_ns, turn_.latest_cpu_ns);
  const auto cpu_ns = read_thread_cpu_ns(thread_->address());
  if (cpu_ns) estimate_ns = std::clamp<int64_t>(*cpu_ns - latest_cpu_ns, 0, estimate_ns);
  turn_.latest_cpu_ns = latest_cpu_ns + estimate_ns;
  thread_->weigher.note_estimate(estimate_ns);
  return estimate_ns;
}

}  // namespace prof::capture
