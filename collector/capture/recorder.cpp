// One drain. The order of its steps is what keeps mappings and processes right; see Recorder::drain.
#include "collector/capture/recorder.h"

#include <algorithm>

#include "collector/capture/clocks/thread_status.h"
#include "collector/capture/system_clocks.h"

namespace prof {
namespace {

template <class... Cases>
struct EventCases : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
EventCases(Cases...) -> EventCases<Cases...>;

// A seccomp filter keeps the thread from reading its clock. The estimate must not run ahead of the kernel's
// count.
int64_t take_estimated_cpu(RecordedThread& thread, int64_t estimate_ns) {
  const RecordedProcess& process = thread.process;
  const auto cpu_ns =
      process.outer_pid == process.pid ? read_thread_cpu_ns({process.pid, thread.claim.tid}) : std::nullopt;
  if (cpu_ns) estimate_ns = std::clamp<int64_t>(*cpu_ns - thread.latest_cpu_ns, 0, estimate_ns);
  thread.advance_cpu(thread.latest_cpu_ns + estimate_ns);
  return estimate_ns;
}

}  // namespace

Recorder::Recorder(Listener listener, SamplingRate rate, bool task_clock, RecordingObserver& observer)
    : listener_(std::move(listener)),
      rate_(rate),
      clocks_(rate, task_clock),
      observer_(observer),
      reconciler_(rate, [this](pid_t pid) { return processes_.knows(pid); }) {}

DrainActivity Recorder::drain() {
  activity_ = {};
  // Deaths and arrivals come first: all that a dead or replaced image wrote is then in its rings.
  processes_.find_dead(monotonic_now_ns());
  receive_messages();
  for (Delivery& delivery : std::exchange(arrivals_, {})) admit(std::move(delivery));

  // The samples are fixed before the events are read, and those before the files that they name.
  const int64_t begin_ns = monotonic_now_ns();
  for (const auto& region : regions_) region->begin_drain(begin_ns, finishing_);
  const int64_t now_ns = monotonic_now_ns();
  std::vector<RecordedProcess*> gone;
  for (RecordedProcess* process : processes_.live()) {
    process->closed = process->gone;
    if (process->closed) gone.push_back(process);
  }
  std::vector<ThreadEvent> events;
  for (const auto& region : regions_) region->read_events(now_ns, events, losses_);
  apply_events(events);

  for (const auto& region : regions_) {
    // The observer may catch up, which appends threads.
    for (size_t i = 0; i < region->threads().size(); ++i) read_samples(*region->threads()[i], now_ns);
    retire_ended(*region, now_ns);
  }
  for (RecordedProcess* process : gone) {
    ++(process->end_ns == 0 ? endings_.abrupt : endings_.announced);
    if (process->end_ns == 0) process->end_ns = now_ns;
    reconciler_.close_census(*process);
    observer_.on_process_end(*process);
    processes_.retire(*process);
  }
  if (!finishing_) reconciler_.review(process_list(), now_ns, false);
  release_unused_regions(now_ns);
  if (!arrivals_.empty()) activity_.unsettled = true;
  return activity_;
}

void Recorder::catch_up(RecordedProcess& process) {
  std::vector<ThreadEvent> events;
  process.region->read_events(monotonic_now_ns(), events, losses_);
  apply_events(events);
}

void Recorder::receive_messages() {
  for (Delivery& delivery : listener_.receive()) {
    if (delivery.message.type == shared::MessageType::file) {
      observer_.on_module_file(std::move(delivery.descriptor));
    } else {
      arrivals_.push_back(std::move(delivery));
    }
  }
}

void Recorder::admit(Delivery delivery) {
  if (delivery.message.type == shared::MessageType::exiting) {
    if (delivery.pid == first_pid_) exiting_pid_ = delivery.pid;
    return;
  }
  std::optional<SharedRegion> region;
  if (delivery.message.type == shared::MessageType::hello && delivery.descriptor) {
    region = SharedRegion::open(std::move(delivery.descriptor), delivery.message.geometry);
  }
  if (!region) return losses_.count("processes whose shared memory could not be used");
  region->beat(monotonic_now_ns());
  regions_.push_back(std::make_unique<RegionReader>(std::move(*region), delivery.pid, delivery.uid, rate_));
}

void Recorder::apply_events(std::vector<ThreadEvent>& events) {
  if (events.empty()) return;
  receive_messages();
  std::stable_sort(events.begin(), events.end(), [](const ThreadEvent& left, const ThreadEvent& right) {
    return left.event.time_ns < right.event.time_ns;
  });
  for (ThreadEvent& entry : events) apply_event(*entry.thread, entry.event);
  activity_.events += events.size();
}

void Recorder::apply_event(RecordedThread& thread, Event& event) {
  const int64_t time_ns = event.time_ns;
  if (auto* started = std::get_if<ProcessStarted>(&event.what))
    start_process(thread, time_ns, std::move(*started));
  start_thread(thread);
  std::visit(
      EventCases{
          [](const ProcessStarted&) {},
          [&](const ProcessEnded& ended) { ProcessTree::note_exit(thread, time_ns, ended); },
          [&](const ModuleLoaded& module) { observer_.on_module_load(thread.process, module); },
          [&](const ModuleUnloaded& range) { observer_.on_module_unload(thread.process, time_ns, range); },
          [&](const ExecAttempted& exec) { processes_.note_exec(thread, time_ns, exec); },
          [&](const ExecFailed&) { processes_.note_failed_exec(thread); },
          [&](const SpanEdge& edge) { observer_.on_span(thread, time_ns, edge); },
      },
      event.what);
}

void Recorder::start_process(RecordedThread& thread, int64_t time_ns, ProcessStarted started) {
  RecordedProcess& process = thread.process;
  if (process.id != kNone) return;
  const RecordedProcess* forked_from = nullptr;
  if (started.forked_from && process.number != 0) {
    const auto parent = process.region->processes().find(*started.forked_from);
    if (parent != process.region->processes().end() && parent->second.id != kNone)
      forked_from = &parent->second;
  }
  processes_.start(thread, time_ns, std::move(started), forked_from);
  observer_.on_process_start(process, forked_from);
}

void Recorder::start_thread(RecordedThread& thread) {
  if (thread.id != kNone) return;
  start_process(thread, thread.start_ns, {});
  thread.id = next_thread_id_++;
  const bool at_once = thread.process.outer_pid == first_pid_ && thread.claim.tid == thread.claim.pid;
  thread.clock = std::make_unique<ThreadClock>(clocks_, thread.slot, thread.claim, at_once);
  thread.process.threads.insert(&thread);
  reconciler_.note_start(thread);
  observer_.on_thread_start(thread);
  activity_.unsettled = true;
}

void Recorder::read_samples(RecordedThread& thread, int64_t now_ns) {
  // A slot may be live a moment before its process's first event is written.
  if (thread.process.id != kNone || thread.ending || now_ns - thread.start_ns > kSecondNs)
    start_thread(thread);
  if (thread.id == kNone) return;
  uint32_t count = 0;
  thread.rings.samples.read([&](const BoundedReader::Record& record) {
    std::optional<ParsedSample> sample = parse_sample(record);
    if (sample && thread.stack.apply(sample->blocks)) {
      int64_t& time_ns = sample->record.time_ns;
      if (time_ns == 0 || time_ns > now_ns) time_ns = now_ns;
      take_sample(thread, *sample);
      ++count;
    } else {
      // Later samples would build on blocks that never reached the image.
      thread.rings.samples.give_up();
      losses_.count_samples("damaged record", 1);
    }
    return true;
  });
  activity_.samples += count;
  if (thread.rings.samples.is_drifting()) activity_.drifting = true;
  if (thread.ending || thread.process.in_exec || (count == 0 && thread.process.end_ns != 0)) return;
  thread.clock->tend(now_ns, count, thread.latest_cpu_ns - thread.start_cpu_ns);
  if (count != 0) thread.weigher.set_period(thread.clock->period_ns());
}

void Recorder::take_sample(RecordedThread& thread, ParsedSample& sample) {
  const shared::SampleRecord& record = sample.record;
  SampleWeight weight =
      thread.weigher.weigh(record.cpu_ns, record.previous_cpu_ns, record.flags, record.time_ns);
  if (record.cpu_ns == 0) weight.ns = take_estimated_cpu(thread, weight.ns);
  ThreadAccount& account = thread.account;
  if ((record.flags & shared::kPaused) != 0 && record.cpu_ns > record.previous_cpu_ns) {
    paused_cpu_ns_ = add_cpu_time(paused_cpu_ns_, record.cpu_ns - record.previous_cpu_ns);
    account.paused_ns = add_cpu_time(account.paused_ns, record.cpu_ns - record.previous_cpu_ns);
  }
  account.sampled_ns = add_cpu_time(account.sampled_ns, weight.ns);
  account.last_record_cpu_ns = record.cpu_ns;
  thread.advance_cpu(record.cpu_ns);
  RecordedProcess& process = thread.process;
  if (process.proc_id == 0 && process.outer_pid == process.pid && !thread.ending)
    process.proc_id = thread.claim.tid;
  thread.latest_ns = std::max(thread.latest_ns, record.time_ns);
  if ((record.flags & (shared::kPaused | shared::kBlocksOnly)) == 0)
    observer_.on_sample(thread, sample, weight);
}

void Recorder::retire_ended(RegionReader& region, int64_t now_ns) {
  for (const auto& thread : region.threads()) {
    if (!thread->ending) continue;
    if (thread->end_ns == 0) thread->end_ns = thread->process.end_ns != 0 ? thread->process.end_ns : now_ns;
    thread->end_ns = std::max(thread->end_ns, thread->latest_ns);
    if (thread->process.proc_id == thread->claim.tid) thread->process.proc_id = 0;
    observer_.on_thread_end(*thread, reconciler_.close_account(*thread));
    thread->process.threads.erase(thread.get());
  }
  region.release_ending_threads(losses_);
}

void Recorder::release_unused_regions(int64_t now_ns) {
  const bool tidy = now_ns >= next_tidying_ns_;
  if (tidy) {
    next_tidying_ns_ = now_ns + kSecondNs;
    processes_.execs().forget_old_joins(now_ns);
  }
  std::erase_if(regions_, [&](const std::unique_ptr<RegionReader>& region) {
    if (tidy) region->forget_old_processes(now_ns);
    if (!region->is_spent()) return false;
    region->add_losses(losses_);
    return true;
  });
}

}  // namespace prof
