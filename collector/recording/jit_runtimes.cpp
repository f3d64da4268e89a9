#include "collector/recording/jit_runtimes.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

namespace prof::recording {
namespace {

constexpr int64_t kTendingIntervalNs = 100 * kMillisecondNs;
// A JVM that is killed writes no map, so it is asked whenever its age has doubled, within these bounds. Not
// more often, since it installs no code while it writes.
constexpr int64_t kFirstRequestNs = kSecondNs / 2;
constexpr int64_t kLongestRequestIntervalNs = 60 * kSecondNs;
constexpr int64_t kAnswerPatienceNs = 2 * kSecondNs;
constexpr std::chrono::milliseconds kAnswerPollInterval{1};
// V8 opens a log whenever it writes a perf map, and lists its libraries there. A longer log was asked for.
constexpr off_t kLongestIdleLog = 32 << 10;

bool was_asked_by_user(const analysis::Runtime& runtime, const std::vector<std::string>& arguments) {
  const std::string setting = analysis::own_setting(runtime);
  if (runtime.own_request.empty()) return !setting.empty();
  return analysis::has_flag(arguments, runtime.own_request) ||
         analysis::has_flag({setting}, runtime.own_request);
}

bool asks_for_v8_log(const std::string& argument) {
  return argument == "--prof" || argument.starts_with("--log");
}

std::string working_folder_of(pid_t proc_id, const std::string& fallback) {
  std::error_code gone;
  const std::string folder = std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", proc_id), gone);
  return gone ? fallback : folder;
}

void remove_if_written_since(const std::string& path, int64_t unix_ns, off_t longest = INT64_MAX) {
  // Files are dated by a clock that lags by up to a kernel tick.
  constexpr int64_t kSlackNs = 20 * kMillisecondNs;
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && status.st_size <= longest &&
      status.st_ctim.tv_sec * kSecondNs + status.st_ctim.tv_nsec >= unix_ns - kSlackNs) {
    unlink(path.c_str());
  }
}

}  // namespace

JitRuntimes::JitRuntimes(bool turned_on)
    : turned_on_(turned_on), first_folder_(working_folder_of(getpid(), "")) {}

void JitRuntimes::follow(const capture::Event& event) {
  if (const auto* started = std::get_if<capture::ProcessStarted>(&event.what)) {
    // A fork has a runtime's code, but none of its threads.
    if (started->forked_from == kNone) processes_[event.process].process = started->process;
    return;
  }
  const auto found = processes_.find(event.process);
  if (found == processes_.end()) return;
  Tracked& tracked = found->second;
  if (const auto* module = std::get_if<capture::ModuleLoaded>(&event.what); module && !tracked.runtime) {
    if (const analysis::Runtime* runtime = analysis::runtime_of_module(module->path))
      note_runtime(tracked, *runtime, event.proc_id);
  } else if (std::holds_alternative<capture::ProcessEnded>(event.what)) {
    if (tracked.litter) litter_.push_back(*tracked.litter);
    processes_.erase(found);
  }
}

void JitRuntimes::note_runtime(Tracked& tracked, const analysis::Runtime& runtime, pid_t proc_id) const {
  const Process& process = tracked.process;
  tracked.runtime = &runtime;
  tracked.next_request_ns = process.start_ns + kFirstRequestNs;
  if (!turned_on_ || was_asked_by_user(runtime, process.arguments)) return;
  const bool has_idle_log =
      &runtime == &analysis::kNode && std::ranges::none_of(process.arguments, asks_for_v8_log);
  tracked.litter = {process.pid, read_clock_ns(CLOCK_REALTIME) - (monotonic_now_ns() - process.start_ns),
                    has_idle_log ? working_folder_of(proc_id, first_folder_) : ""};
}

JitRuntimes::Tracked* JitRuntimes::jvm_of(const capture::CapturedProcess& process) {
  const auto found = processes_.find(process.id);
  return found != processes_.end() && found->second.runtime == &analysis::kJvm && !process.gone &&
                 process.end_ns == 0
             ? &found->second
             : nullptr;
}

void JitRuntimes::tend(const capture::Capture& capture, symbols::Symbolizer& symbolizer) {
  const int64_t now_ns = monotonic_now_ns();
  if (!turned_on_ || now_ns < next_tending_ns_) return;
  next_tending_ns_ = now_ns + kTendingIntervalNs;
  for (const capture::CapturedProcess* process : capture.processes()) {
    Tracked* jvm = jvm_of(*process);
    if (jvm == nullptr) continue;
    if (!jvm->request && now_ns >= jvm->next_request_ns) {
      jvm->request.emplace(*process, turned_on_);
      jvm->next_request_ns = now_ns + std::min(now_ns - process->start_ns, kLongestRequestIntervalNs);
    }
    if (jvm->request && jvm->request->advance() != JvmMapRequest::State::pending) jvm->request.reset();
  }
  // After an exec the next image may still use the files.
  std::erase_if(litter_, [&](const Litter& litter) {
    const auto has_its_pid = [&](const auto& entry) { return entry.second.process.pid == litter.pid; };
    if (!ProcessWatch(litter.pid).ended() || std::ranges::any_of(processes_, has_its_pid)) return false;
    symbolizer.afterwards([litter] { remove(litter); });
    return true;
  });
}

void JitRuntimes::fetch_maps(const capture::Capture& capture) {
  const auto is_pending = [](std::optional<JvmMapRequest>& request) {
    if (request && request->advance() != JvmMapRequest::State::pending) request.reset();
    return request.has_value();
  };
  std::vector<std::optional<JvmMapRequest>*> requests;
  for (const capture::CapturedProcess* process : capture.processes()) {
    Tracked* jvm = jvm_of(*process);
    if (jvm == nullptr) continue;
    // One that is pending may have sent the signal, which must not be sent twice.
    if (!is_pending(jvm->request)) jvm->request.emplace(*process, turned_on_);
    requests.push_back(&jvm->request);
  }
  for (const int64_t deadline_ns = monotonic_now_ns() + kAnswerPatienceNs;;) {
    std::erase_if(requests, [&](auto* request) { return !is_pending(*request); });
    if (requests.empty() || monotonic_now_ns() > deadline_ns) return;
    std::this_thread::sleep_for(kAnswerPollInterval);
  }
}

void JitRuntimes::remove_files(pid_t exiting) {
  std::erase_if(litter_, [exiting](const Litter& litter) {
    if (litter.pid != exiting && !ProcessWatch(litter.pid).ended()) return false;
    remove(litter);
    return true;
  });
}

void JitRuntimes::remove(const Litter& litter) {
  for (const char* name : {"perf-{}.map", "perfinfo-{}.map", ".java_pid{}"})
    remove_if_written_since("/tmp/" + fmt::format(fmt::runtime(name), litter.pid), litter.start_unix_ns);
  const std::string ending = fmt::format("-{}-v8.log", litter.pid);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(litter.log_folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with("isolate-0x") && name.ends_with(ending))
      remove_if_written_since(entry->path(), litter.start_unix_ns, kLongestIdleLog);
  }
}

}  // namespace prof::recording
