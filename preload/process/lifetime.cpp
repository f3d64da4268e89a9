#include "preload/process/lifetime.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>

#include "preload/handler/sample.h"
#include "preload/process/clocks.h"
#include "preload/process/collector_launch.h"
#include "preload/process/confinement.h"
#include "preload/process/connection.h"
#include "preload/process/descendants.h"
#include "preload/process/environment.h"
#include "preload/process/events.h"
#include "preload/process/heap.h"
#include "preload/process/labels.h"
#include "preload/process/log.h"
#include "preload/process/memory_counts.h"
#include "preload/process/modules.h"
#include "preload/process/next.h"
#include "preload/process/rebinding.h"
#include "preload/process/region.h"
#include "preload/process/resources.h"
#include "preload/process/runtime_flags.h"
#include "preload/process/signals.h"
#include "preload/process/threads.h"

// Unlike atexit, this is not tied to our library, so glibc runs the handler after every library's
// destructors. It passes the argument of exit too.
extern "C" __attribute__((visibility("default"))) int __cxa_atexit(void (*)(void*), void*,
                                                                   void*) noexcept;  // NOLINT

extern "C" int __register_atfork(void (*)(), void (*)(), void (*)(), void*);  // NOLINT: glibc's name

namespace prof {
namespace {

constexpr size_t kMaxCommandBytes = 4096;  // longer command lines are cut

std::atomic<bool> g_tried;
std::atomic<bool> g_registered;
std::atomic<bool> g_exited;
bool g_exports_session;
bool g_has_fork_handlers;
__thread int64_t t_fork_time_ns;
__thread uint32_t t_child_number;
constinit __thread std::optional<int> t_exit_code;

void write_process_start() {
  const auto visit_texts = [](auto visit) {
    size_t room = kMaxCommandBytes;
    const auto take = [&](const char* text) {
      const size_t size = text_length(text);
      const Slice part = {text, size < room ? size : room - 1};
      visit(part);
      room -= part.size + 1;
    };
    take(program_path());
    for (char** argument = initial_arguments(); *argument != nullptr && room > 0; ++argument) take(*argument);
  };
  shared::ProcessStartRecord record = {.time_ns = t_thread->slot->start_ns,
                                       .parent_pid = static_cast<int32_t>(sys(SYS_getppid))};
  visit_texts([&](Slice text) { record.text_bytes += text.size + 1; });
  const EventSpace space(shared::RecordType::process_start, sizeof record + record.text_bytes);
  char* next = space.data();
  if (next == nullptr) return;
  *reinterpret_cast<shared::ProcessStartRecord*>(next) = record;
  next += sizeof record;
  visit_texts([&](Slice text) { next += TextBuilder(next, text.size + 1).add(text).size() + 1; });
}

// Where Yama limits tracing to ancestors, this admits the collector and nobody else.
void allow_collector_to_read() { sys(SYS_prctl, PR_SET_PTRACER, g_process.session.collector_pid); }

// Where no collector can be started, descendants inherit a session of zeros, and do not try and say so again.
bool find_session() {
  const char* text = find_variable(current_environment(), shared::kSessionVariable);
  if (text == nullptr) {
    if (!launch_collector()) g_process.session = {};
    g_exports_session = true;
    export_session();
  } else if (!shared::parse_session(text, g_process.session)) {
    say("prof: ", shared::kSessionVariable, " is not valid; the program runs unprofiled");
    return false;
  }
  return g_process.session.timer_interval_ns != 0;
}

long join_recording() {
  const ScopedDescriptor region(create_region());
  if (!region) return region.get();
  long result = -ENOMEM;
  if (prepare_main_thread()) {
    write_process_start();
    publish_first_modules();
    allow_collector_to_read();
    result = send_message(shared::MessageType::hello, region.get());
    if (result < 0) abandon_main_thread();
  }
  if (result < 0) destroy_region();
  return result;
}

// It would report our reads of unused stack as the program's errors, and the profile would show only itself.
bool runs_under_valgrind() {
  const char* preloads = find_variable(current_environment(), kPreloadVariable);
  return preloads != nullptr && any_part(preloads, ':', ' ', [](Slice path) {
           return after_prefix(path.file_name().data, "vgpreload_core") != nullptr;
         });
}

// qemu-user renumbers signals, so the task clock's would be fatal. The emulator itself is profiled instead.
// It is known by keeping no robust list, which every supported kernel does.
bool runs_under_emulator() {
  void* list = nullptr;
  size_t size = 0;
  return sys(SYS_get_robust_list, 0, &list, &size) == -ENOSYS &&
         sys(SYS_set_robust_list, nullptr, 0) == -ENOSYS;
}

// musl's pthread_atfork calls malloc, and the program's own may not be ready.
void register_handlers() {
  g_has_fork_handlers = !is_musl() || !is_allocator_replaced();
  if (!is_musl()) {
    PROF_NEXT(__register_atfork)(before_fork, nullptr, after_fork_in_child, nullptr);
    void (*const handler)(void*, int) = [](void*, int code) {
      // A sanitizer's __cxa_atexit passes no code.
      before_exit(g_process.libc_code.contains(address_of(__cxa_atexit)) ? std::optional(code)
                                                                         : std::nullopt);
    };
    __cxa_atexit(reinterpret_cast<void (*)(void*)>(reinterpret_cast<void (*)()>(handler)), nullptr, nullptr);
  } else if (g_has_fork_handlers) {
    PROF_NEXT(pthread_atfork)(before_fork, nullptr, after_fork_in_child);
  }
}

void start() {
  resolve_next_functions();
  note_first_modules();
  if (!PROF_HAS_NEXT(getauxval))
    return say("prof: this glibc is older than 2.16; the program runs unprofiled");
  if (follows_another_copy()) return;
  g_process.sample_signal = is_musl() ? shared::kMuslSampleSignal : shared::kGlibcSampleSignal;
  const char* debug_setting = find_variable(current_environment(), "PROF_DEBUG");
  g_debug = debug_setting != nullptr && same_text(debug_setting, "1");
  note_own_pid();
  if (g_process.pid < 0 || sys(SYS_gettid) != g_process.pid) return debug("not loaded by the main thread");
  if (runs_under_valgrind()) return debug("Valgrind runs this program, so it is not profiled");
  if (runs_under_emulator()) return debug("an emulator runs this program, so it is not profiled");
  locate_own_files();
  if (!find_session()) return;
  g_process.has_untried_filters = has_untried_filters();
  if (const long error = join_recording(); error < 0) {
    return debug("cannot join the recording (errno ", -error, "); ", program_path(), " runs unprofiled");
  }
  if (is_go_without_libc()) {
    t_thread->slot->stopped_by.store(shared::Gap::go_without_libc, std::memory_order_relaxed);
    return announce_spawn(program_path(), shared::Obstacle::go_without_libc, 0, now_ns());
  }
  g_process.page_bytes = page_bytes();
  install_handlers();
  g_process.active.store(true, std::memory_order_release);
  debug("profiling ", program_path());
  note_memory_of_earlier_images();
  start_main_thread();
  start_heap();
}

void once(std::atomic<bool>& done, void (*step)()) {
  if (done.load(std::memory_order_relaxed) || done.exchange(true)) return;
  const int saved_errno = errno;
  step();
  errno = saved_errno;
}

__attribute__((constructor)) void on_load() {
  ensure_started();
  // A start before libc's own initialisation could not yet change the environment.
  if (g_exports_session) export_session();
  take_back_harmful_runtime_flags();
}

// musl runs exit handlers first, and a preloaded library's destructor last.
__attribute__((destructor)) void on_unload() {
  if (is_musl()) before_exit(t_exit_code);
}

}  // namespace

bool has_fork_handlers() { return g_has_fork_handlers; }

void start_without_handlers() { once(g_tried, start); }

void ensure_started() {
  start_without_handlers();
  if (is_active()) once(g_registered, register_handlers);
}

// The parent numbers the child, so that the collector expects one even if the parent exits first.
void before_fork() {
  if (!is_active()) return;
  t_fork_time_ns = now_ns();
  t_child_number = g_process.region->forks.fetch_add(1, std::memory_order_relaxed) + 1;
}

void after_fork_in_child() {
  if (!is_active()) return;
  const shared::ProcessStartRecord record = {.time_ns = t_fork_time_ns,
                                             .parent_pid = static_cast<int32_t>(sys(SYS_getppid)),
                                             .parent_process = g_process.number,
                                             .forked = 1};
  note_own_pid();
  g_process.number = t_child_number;
  g_process.has_threads.store(false, std::memory_order_relaxed);
  g_exited.store(false, std::memory_order_relaxed);
  follow_heap_into_fork();
  unlock_process_labels();
  unlock_modules();
  introduce_fork(record.parent_pid);
  move_thread_to_new_process();
  write_event(shared::RecordType::process_start, record);
  allow_collector_to_read();
  debug("forked");
  if (t_thread != nullptr) start_clocks(*t_thread);
}

// A child of vfork would leave its code in the parent's thread.
void note_exit_code(int code) {
  if (is_active() && !in_borrowed_process()) t_exit_code = code;
}

void before_exit(std::optional<int> code) {
  if (!is_active() || in_borrowed_process() || g_exited.exchange(true)) return;
  debug("exits");
  if (t_thread != nullptr && t_thread->slot != nullptr) {
    refresh_thread_name(*t_thread->slot);
    account_for_blocked_end(*t_thread);
  }
  write_event(shared::RecordType::process_end,
              shared::ProcessEndRecord{{},
                                       now_ns(),
                                       read_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                                       read_clock_ns(CLOCK_THREAD_CPUTIME_ID),
                                       read_memory_counts(),
                                       code.has_value(),
                                       code.value_or(0)});
  complete_file_before_exit();
}

}  // namespace prof
