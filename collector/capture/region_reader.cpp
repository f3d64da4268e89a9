#include "collector/capture/region_reader.h"

#include <algorithm>

#include "collector/base/clock.h"

namespace prof::capture {
namespace {

// A freed slot keeps up to this much resident, which spares its next thread the page faults.
constexpr uint64_t kRingBytesWorthKeeping = 64 << 10;
// How long a forked child may take to run for the first time, on a machine that is very busy.
constexpr int64_t kLateForkNs = 5 * kSecondNs;

// Leaves room for sums, whatever a program has written.
constexpr uint64_t kCountMask = (uint64_t{1} << 52) - 1;

// A plain field of a slot, read once.
template <class Field>
Field slot_field(const Field& field) {
  return *static_cast<const volatile Field*>(&field);
}

int64_t time_or(int64_t time_ns, int64_t fallback_ns) {
  return time_ns != 0 && is_plausible_time(time_ns) ? time_ns : fallback_ns;
}

void add_thread_losses(const CapturedThread& thread, Losses& losses) {
  losses.count_samples("ring full", thread.slot.lost_samples.load(std::memory_order_relaxed));
  losses.count("events lost to a full ring", thread.slot.lost_events.load(std::memory_order_relaxed));
  if (thread.rings.samples.damaged() || thread.rings.events.damaged()) {
    losses.count("threads whose ring was damaged");
  }
}

}  // namespace

void RegionReader::begin_drain(int64_t now_ns, bool last) {
  last_drain_ = last;
  if (region_.frees()) region_.frees()->mark();
  find_new_threads(now_ns);
  for (const auto& thread : threads_) {
    if (thread->slot.state.load(std::memory_order_acquire) == shared::SlotState::ended) {
      thread->ending = true;
      thread->end_ns = std::min(time_or(slot_field(thread->slot.end_ns), now_ns), now_ns);
      thread->end_cpu_ns = time_or(slot_field(thread->slot.end_cpu_ns), thread->end_cpu_ns);
    }
    if (thread->process.gone || last) thread->ending = true;
    thread->rings.samples.mark();
  }
}

void RegionReader::find_new_threads(int64_t now_ns) {
  region_.for_each_unknown_slot([&](uint32_t index) {
    shared::ThreadSlot& slot = region_.slot(index);
    if (slot.state.load(std::memory_order_acquire) == shared::SlotState::claimed) return;
    region_.know(index);
    CapturedProcess& process = process_numbered(slot_field(slot.process), slot_field(slot.pid));
    SharedMapping rings = process.closed ? nullptr : region_.map_rings(index);
    if (!rings) {
      ++threads_unread_;
      return;
    }
    const ThreadClaim claim{process.pid, slot_field(slot.tid), process.number == 0 ? joined_pid_ : 0,
                            region_.inode()};
    CapturedThread& thread = *threads_.emplace_back(new CapturedThread{
        process, slot, index, claim, ThreadRings(std::move(rings), slot, region_.geometry()),
        StackImage(slot_field(slot.stack_top)), SampleWeigher(rate_)});
    thread.start_ns = thread.latest_ns = std::min(time_or(slot_field(slot.start_ns), now_ns), now_ns);
    thread.start_cpu_ns = thread.latest_cpu_ns = time_or(slot_field(slot.start_cpu_ns), 0);
  });
}

CapturedProcess& RegionReader::process_numbered(uint32_t number, pid_t pid) {
  const auto [place, is_new] = processes_.try_emplace(number);
  CapturedProcess& process = place->second;
  if (is_new) {
    process.region = this;
    process.number = number;
    process.pid = pid;
    process.uid = uid_;
    process.region_inode = region_.inode();
    if (number == 0) process.outer_pid = joined_pid_;
    if (number != 0) ++forks_seen_;
  }
  return process;
}

void RegionReader::read_events(int64_t until_ns, std::vector<ThreadEvent>& events, Losses& losses) {
  find_new_threads(until_ns);
  for (const auto& thread : threads_) {
    BoundedReader& ring = thread->rings.events;
    ring.mark();
    while (const BoundedReader::Record* record = ring.next()) {
      std::optional<RingEvent> event = parse_event(*record);
      if (!event) {
        losses.count("malformed events");
        continue;
      }
      // A time in the future is from another time namespace, so such an event is not put off.
      if (event->time_ns > until_ns && !thread->ending && event->time_ns <= monotonic_now_ns()) {
        ring.put_back();
        break;
      }
      event->time_ns = std::min(time_or(event->time_ns, thread->latest_ns), until_ns);
      thread->latest_ns = std::max(thread->latest_ns, event->time_ns);
      events.push_back({thread.get(), std::move(*event)});
    }
  }
}

void RegionReader::release_ending_threads(Losses& losses) {
  std::erase_if(threads_, [&](const std::unique_ptr<CapturedThread>& thread) {
    if (!thread->ending) return false;
    add_thread_losses(*thread, losses);
    thread->clock.reset();
    const uint64_t touched =
        thread->rings.samples.touched_bytes() + thread->rings.events.touched_bytes() +
        thread->slot.outline.load(std::memory_order_relaxed).word_count * sizeof(shared::OutlineWord);
    if (last_drain_) {
      thread->rings.samples.shut();
      thread->rings.events.shut();
    } else {
      region_.free_slot(thread->slot_index, touched > kRingBytesWorthKeeping);
    }
    return true;
  });
}

void RegionReader::forget_old_processes(int64_t now_ns) {
  std::erase_if(processes_, [&](const auto& entry) {
    return entry.second.retired && now_ns - entry.second.end_ns > kLateForkNs;
  });
}

bool RegionReader::is_spent() {
  const auto is_retired = [](const auto& entry) { return entry.second.retired || entry.second.id == kNone; };
  if (!threads_.empty() || !std::all_of(processes_.begin(), processes_.end(), is_retired)) return false;
  // A fork may have come and gone since the slots were looked at, so one more drain has to follow.
  return std::exchange(abandoned_, region_.in_use() != true);
}

bool RegionReader::expects_fork() const {
  return region_.header().forks.load(std::memory_order_relaxed) > forks_seen_;
}

void RegionReader::add_losses(Losses& losses) const {
  const shared::RegionHeader& header = region_.header();
  losses.count("threads without a ring", uint64_t{header.threads_without_ring.load()} + threads_unread_);
  losses.count("threads without a timer", header.threads_without_timer.load());
  losses.count("labels or span names cut short", header.labels_cut.load());
  losses.count("labels dropped from a full table", header.labels_dropped.load());
  for (const auto& thread : threads_) add_thread_losses(*thread, losses);
  if (!region_.frees()) return;
  const shared::FreeQueueHeader& heap = region_.frees()->header();
  for (uint32_t cause = 0; cause < shared::kHeapLosses; ++cause)
    losses.count(kLostHeapCounters.at(cause), heap.lost_samples[cause].load() & kCountMask);
  losses.count(kLostHeapBytesCounter, heap.lost_bytes.load() & kCountMask);
}

}  // namespace prof::capture
