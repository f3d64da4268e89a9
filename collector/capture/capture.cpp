// The steps of a drain. What a Capture tells of the recording as a whole is in capture_status.cpp.
#include "collector/capture/capture.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "collector/base/overloaded.h"

namespace prof::capture {
namespace {

// Bounds the memory that a program can make us use.
constexpr size_t kMaxAwaitedForks = 16'384;

// A ring that is found this full is drained more often.
constexpr double kHurriedFill = 1.0 / 4;
constexpr double kHurriedBytes = 1 << 20;

}  // namespace

Capture::Capture(Listener listener, SamplingRate rate, bool task_clock, FirstProcess first)
    : listener_(std::move(listener)),
      rate_(rate),
      first_pid_(first.pid),
      clocks_(rate, task_clock),
      endings_(tree_.execs(), [this] { return tree_.new_id(); }),
      reconciler_(rate, tree_),
      pace_(rate.period_ns) {
  tree_.execs().expect(
      {{.pid = first.pid, .obstacle = first.obstacle, .path = std::move(first.path)}, drain_ns_}, false);
}

Events Capture::begin_drain() {
  activity_ = {};
  due_ns_ = next_drain_ns();
  rounds_began_ns_ = 0;
  // Deaths and arrivals come first: all that a dead or replaced image wrote is then in its rings.
  endings_.begin_drain(monotonic_now_ns());
  tree_.find_dead(monotonic_now_ns());
  receive_messages();
  for (Delivery& delivery : std::exchange(arrivals_, {})) admit(std::move(delivery));

  // The samples are marked before the events are read, and those before the files that they name.
  const int64_t begin_ns = monotonic_now_ns();
  for (const auto& region : regions_) region->begin_drain(begin_ns, last_drain_);
  drain_ns_ = monotonic_now_ns();
  for (CapturedProcess* process : tree_.live()) process->closed = process->gone;
  std::vector<ThreadEvent> events;
  for (const auto& region : regions_) region->read_events(drain_ns_, events, losses_);
  apply_events(std::move(events));

  for (const auto& region : regions_) {
    for (const auto& thread : region->threads()) {
      // A slot may be live a moment before its process's first event is written.
      if (thread->process.id != kNone || thread->ending || drain_ns_ - thread->start_ns > kSecondNs)
        start_thread(*thread);
      if (thread->id == kNone || !thread->rings.samples.has_marked_records()) continue;
      readers_.emplace_back(*thread, drain_ns_);
      if (thread->process.proc_id == 0 && !thread->ending) thread->process.proc_id = thread->claim.outer_tid;
    }
  }
  return std::exchange(events_, {});
}

Round Capture::next_round() {
  const int64_t now_ns = monotonic_now_ns();
  if (rounds_began_ns_ == 0) rounds_began_ns_ = now_ns;
  double fill = 0;
  for (SampleReader& reader : readers_) {
    end_turn(reader);
    const BoundedReader& ring = reader.thread().rings.samples;
    fill = std::max(fill, ring.fill());
    if (ring.fill() * static_cast<double>(ring.capacity()) >= kHurriedBytes) activity_.unsettled = true;
  }
  std::erase_if(readers_, std::mem_fn(&SampleReader::is_done));
  if (fill >= kHurriedFill) activity_.unsettled = true;

  if (readers_.empty()) {
    load_.note_drain(now_ns, now_ns - rounds_began_ns_);
  } else {
    load_.note_round({now_ns - due_ns_, fill});
  }
  if (std::exchange(shedding_, load_.shedding()) != load_.shedding()) {
    for (const auto& region : regions_) region->region().ask_to_shed(shedding_);
  }
  return {readers_, std::min(load_.threads(), readers_.size())};
}

void Capture::end_turn(SampleReader& reader) {
  const SampleReader::Turn turn = reader.end_turn();
  reader.thread().advance_cpu(turn.latest_cpu_ns);
  activity_.samples += turn.records;
  if (turn.records != 0) reader.thread().process.memory.may_have_changed = true;
  paused_cpu_ns_ = add_cpu_time(paused_cpu_ns_, turn.paused_cpu_ns);
  if (turn.met_damage) losses_.count_samples("damaged record", 1);
  if (reader.is_done() && reader.thread().rings.samples.is_drifting()) activity_.drifting = true;
}

Events Capture::end_drain() {
  readers_.clear();
  for (const auto& region : regions_) {
    for (const auto& thread : region->threads()) {
      if (thread->id != kNone) thread->ending ? end_thread(*thread) : tend_clock(*thread);
    }
    region->release_ending_threads(losses_);
  }
  std::vector<CapturedProcess*> ended;
  for (CapturedProcess* process : tree_.live()) {
    if (process->closed || last_drain_) ended.push_back(process);
  }
  for (CapturedProcess* process : ended) end_process(*process);
  for (auto& [id, process] : endings_.revise(last_drain_))
    events_.push_back({ProcessRevised{std::move(process)}, drain_ns_, id});
  if (!last_drain_ && !idle_) reconciler_.review(drain_ns_, false);
  tree_.execs().measure_cpu_ns();  // a clock is gone once its process is reaped
  release_unused_regions();
  if (!arrivals_.empty()) activity_.unsettled = true;
  pace_.note_drain(drain_ns_, activity_);
  beat();
  return std::exchange(events_, {});
}

Events Capture::read_memory() {
  constexpr int64_t kShareOfTime = 1000;
  if (idle_ || drain_ns_ < next_memory_reading_ns_) return {};
  const int64_t began_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  for (CapturedProcess* process : tree_.live()) {
    if (process->take_memory())
      events_.push_back({MemoryRead{process->memory.resident_bytes}, drain_ns_, process->id});
  }
  next_memory_reading_ns_ = drain_ns_ + kShareOfTime * (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
  return std::exchange(events_, {});
}

void Capture::note_reaped(const Reaped& first_process) {
  if (std::exchange(first_reaped_, first_process)) return;
  endings_.note(
      {.child = {first_pid_, first_process.status}, .time_ns = monotonic_now_ns(), .is_first = true});
}

void Capture::prepare_last_drain() {
  tree_.measure_cpu_ns();
  take_census();
  last_drain_ = true;
  ask_of_timers(shared::Sampling::over);
}

void Capture::set_idle(bool idle) {
  if (std::exchange(idle_, idle) == idle) return;
  if (!idle) {
    for (const CapturedProcess* process : tree_.live()) {
      for (CapturedThread* thread : process->threads) {
        reconciler_.note_wake(*thread);
        thread->weigher = SampleWeigher(rate_);
        thread->clock->note_wake(thread->latest_cpu_ns - thread->start_cpu_ns);
      }
    }
    take_census();
  }
  ask_of_timers(idle ? shared::Sampling::idle : shared::Sampling::on);
  for (const CapturedProcess* process : tree_.live()) {
    for (CapturedThread* thread : process->threads) tend_clock(*thread);
  }
}

void Capture::ask_of_timers(shared::Sampling sampling) {
  sampling_ = sampling;
  for (const auto& region : regions_) region->region().ask_of_timers(sampling);
}

int64_t Capture::next_drain_ns() {
  // While the first thread waits for its task clock.
  constexpr int64_t kClockStartPollNs = 2 * kMillisecondNs;
  // Often enough to free the slots of threads that come and go.
  constexpr int64_t kIdleIntervalNs = 200 * kMillisecondNs;
  if (idle_ && !clocks_.starting() && arrivals_.empty() && activity_.samples == 0)
    return drain_ns_ + kIdleIntervalNs;
  return drain_ns_ + (clocks_.starting() ? kClockStartPollNs : pace_.interval_ns());
}

std::optional<uint32_t> Capture::publish_interpreter(ProcessId process,
                                                     const shared::InterpreterLayout& layout) {
  pace_.note_interpreter();
  const auto found = std::ranges::find(tree_.live(), process, &CapturedProcess::id);
  return found != tree_.live().end() ? (*found)->region->region().publish_interpreter(layout) : std::nullopt;
}

Events Capture::read_new_events(const CapturedProcess& process) {
  std::vector<ThreadEvent> events;
  process.region->read_events(monotonic_now_ns(), events, losses_);
  apply_events(std::move(events));
  return std::exchange(events_, {});
}

template <class What>
void Capture::emit(What what, const CapturedThread& thread, int64_t time_ns) {
  events_.push_back({std::move(what), time_ns, thread.process.id, thread.id, thread.process.proc_id});
}

Events Capture::find_renamed_threads(bool all) {
  for (CapturedProcess* process : tree_.live()) {
    const bool has_run = std::ranges::any_of(process->threads, &CapturedThread::may_be_renamed);
    if ((has_run || all) && process->take_title())
      events_.push_back({ProcessRevised{process->describe(drain_ns_)}, drain_ns_, process->id});
    for (CapturedThread* thread : process->threads) {
      const std::string before = thread->name;
      thread->take_slot_name();
      if (std::exchange(thread->may_be_renamed, false) || all) thread->take_kernel_name();
      if (thread->name != before)
        emit(ThreadRenamed{thread->describe(thread->latest_ns)}, *thread, thread->latest_ns);
    }
  }
  return std::exchange(events_, {});
}

void Capture::receive_messages() {
  for (Delivery& delivery : listener_.receive()) {
    if (delivery.message.type == shared::MessageType::file) {
      events_.push_back({ModuleFileSent{std::move(delivery.descriptor), std::move(delivery.folder),
                                        std::move(delivery.system_debug)}});
    } else if (delivery.message.type == shared::MessageType::fork) {
      if (outer_pids_.size() >= kMaxAwaitedForks) outer_pids_.erase(outer_pids_.begin());
      outer_pids_[{delivery.message.region_inode, delivery.message.process}] = delivery.pid;
    } else {
      arrivals_.push_back(std::move(delivery));
    }
  }
}

void Capture::note_waiting(const Delivery& request) {
  if (request.pid != first_pid_) {
    // It has the first process's pid, but in another namespace, and need not wait.
    for (const auto& region : regions_) {
      if (region->joined_pid() == request.pid) region->region().announce_complete_file({});
    }
  } else if (request.message.type == shared::MessageType::exiting) {
    first_process_waits_ = true;
  } else {
    ++first_process_departures_;
  }
}

void Capture::admit(Delivery delivery) {
  if (delivery.message.type == shared::MessageType::exiting ||
      delivery.message.type == shared::MessageType::leaving)
    return note_waiting(delivery);
  std::optional<SharedRegion> region;
  if (delivery.message.type == shared::MessageType::hello && delivery.descriptor) {
    region = SharedRegion::open(std::move(delivery.descriptor), delivery.message.geometry);
  }
  if (!region) return losses_.count("processes whose shared memory could not be used");
  region->beat(monotonic_now_ns());
  region->ask_of_timers(sampling_);
  region->ask_to_shed(shedding_);
  regions_.push_back(std::make_unique<RegionReader>(std::move(*region), delivery.pid, delivery.uid, rate_));
}

void Capture::apply_events(std::vector<ThreadEvent> events) {
  if (events.empty()) return;
  receive_messages();
  std::stable_sort(events.begin(), events.end(), [](const ThreadEvent& left, const ThreadEvent& right) {
    return left.event.time_ns < right.event.time_ns;
  });
  for (ThreadEvent& entry : events) apply_event(*entry.thread, entry.event);
  activity_.events += events.size();
}

void Capture::apply_event(CapturedThread& thread, RingEvent& event) {
  const int64_t time_ns = event.time_ns;
  if (auto* started = std::get_if<StartAnnounced>(&event.what))
    start_process(thread, time_ns, std::move(*started));
  start_thread(thread);
  std::visit(Overloaded{
                 [](StartAnnounced&) {},
                 [&](ExitAnnounced& ended) { ProcessTree::note_exit(thread, time_ns, ended); },
                 [&](ExecAttempted& exec) { tree_.note_exec(thread, time_ns, std::move(exec)); },
                 [&](ExecFailed&) { tree_.note_failed_exec(thread); },
                 [&](ChildEnded& child) {
                   endings_.note({child, time_ns, thread.process.id, thread.process.origin.pid_namespace});
                 },
                 [&](HeapUnseen& unseen) { note_unseen_heap(thread.process, unseen); },
                 [&](auto& other) { emit(std::move(other), thread, time_ns); },
             },
             event.what);
}

void Capture::start_process(CapturedThread& thread, int64_t time_ns, StartAnnounced started) {
  CapturedProcess& process = thread.process;
  if (process.id != kNone) return;
  const CapturedProcess* forked_from = nullptr;
  if (started.forked_from && process.number != 0) {
    const auto parent = process.region->processes().find(*started.forked_from);
    if (parent != process.region->processes().end() && parent->second.id != kNone)
      forked_from = &parent->second;
  }
  if (const auto told = outer_pids_.extract({process.region_inode, process.number}))
    process.outer_pid = told.mapped();
  tree_.start(thread, time_ns, std::move(started), forked_from);
  endings_.note_start(process.id);
  process.is_first = process.outer_pid == first_pid_ && !first_has_ended_;
  emit(ProcessStarted{process.describe(time_ns), forked_from != nullptr ? forked_from->id : kNone,
                      process.region->region().frees()},
       thread, time_ns);
}

void Capture::start_thread(CapturedThread& thread) {
  if (thread.id != kNone) return;
  start_process(thread, thread.start_ns, {});
  thread.id = thread_ids_.next([this] {
    IdCounter::Ids ids;
    for (const CapturedThread* live : threads()) ids.insert(live->id);
    return ids;
  });
  thread.find_outer_tid();
  const bool at_once = thread.process.outer_pid == first_pid_ && thread.claim.tid == thread.claim.pid;
  thread.clock = std::make_unique<ThreadClock>(clocks_, thread.slot, thread.claim, at_once);
  thread.process.threads.insert(&thread);
  reconciler_.note_start(thread);
  thread.take_slot_name();
  emit(ThreadStarted{thread.describe(thread.start_ns), std::exchange(thread.process.start_up_cpu_ns, 0)},
       thread, thread.start_ns);
  activity_.unsettled = true;
}

void Capture::tend_clock(CapturedThread& thread) {
  const uint32_t count = std::exchange(thread.new_samples, 0);
  if (idle_) return thread.clock->rest();
  if (thread.process.in_exec || (count == 0 && thread.process.end_ns != 0)) return;
  thread.clock->tend(drain_ns_, count, thread.latest_cpu_ns - thread.start_cpu_ns);
  if (count != 0) thread.weigher.set_period(thread.clock->period_ns());
}

void Capture::end_thread(CapturedThread& thread) {
  CapturedProcess& process = thread.process;
  if (thread.end_ns == 0) thread.end_ns = process.end_ns != 0 ? process.end_ns : drain_ns_;
  thread.end_ns = std::max(thread.end_ns, thread.latest_ns);
  if (process.proc_id == thread.claim.outer_tid) process.proc_id = 0;
  const int64_t last_weight_ns = idle_ ? 0 : reconciler_.close_account(thread);
  thread.take_slot_name();
  emit(ThreadEnded{thread.describe(thread.end_ns), last_weight_ns, thread.latest_cpu_ns - thread.start_cpu_ns,
                   thread.end_cpu_ns},
       thread, thread.end_ns);
  process.threads.erase(&thread);
}

void Capture::end_process(CapturedProcess& process) {
  const bool announced = process.end_ns != 0;
  if (!announced) process.end_ns = drain_ns_;
  if (!announced && process.closed) {
    process.ending = Ending::killed;
    if (process.outer_pid == first_pid_ && first_reaped_) tree_.note_reaped(process, *first_reaped_);
  }
  events_.push_back({ProcessEnded{process.describe(process.end_ns)}, process.end_ns, process.id});
  first_has_ended_ = first_has_ended_ || (process.is_first && process.ending != Ending::replaced);
  endings_.remember(process);
  if (const auto status = process.closed && process.watch ? process.watch->wait_status() : std::nullopt)
    endings_.note(
        {.child = {process.outer_pid, *status}, .time_ns = drain_ns_, .is_first = process.is_first});
  if (!process.closed) return;  // it outlives the recording, and its CPU clock is read once more
  if (announced) ++announced_exits_;
  had_abrupt_exit_ = had_abrupt_exit_ || !announced;
  reconciler_.close_census(process);
  tree_.retire(process);
}

void Capture::release_unused_regions() {
  const bool tidy = drain_ns_ >= next_tidying_ns_;
  if (tidy) {
    next_tidying_ns_ = drain_ns_ + kSecondNs;
    tree_.execs().forget_old(drain_ns_, [](pid_t pid) { return !ProcessWatch(pid).ended(); });
  }
  std::erase_if(regions_, [&](const std::unique_ptr<RegionReader>& region) {
    if (tidy) region->forget_old_processes(drain_ns_);
    if (!region->is_spent()) return false;
    region->add_losses(losses_);
    return true;
  });
}

}  // namespace prof::capture
