#include "collector/recording/jit_runtimes.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

#include "collector/base/proc.h"
#include "collector/base/regular_file.h"

namespace prof::recording {
namespace {

constexpr int64_t kTendingIntervalNs = 100 * kMillisecondNs;
// A JVM that is killed writes no map, so it is asked whenever its age has doubled, within these bounds. Not
// more often, since it installs no code while it writes.
constexpr int64_t kFirstRequestNs = kSecondNs / 2;
constexpr int64_t kLongestRequestIntervalNs = 60 * kSecondNs;
constexpr int64_t kAnswerPatienceNs = 2 * kSecondNs;
constexpr std::chrono::milliseconds kAnswerPollInterval{5};
// V8 opens a log whenever it writes a perf map, and lists its libraries there. A longer log was asked for.
constexpr off_t kLongestIdleLog = 32 << 10;

// `settings` are the process's own command line and environment. Without them, nothing is sure to be ours.
// They lack our setting in the first process of a bare LD_PRELOAD, which gets it after its start.
bool is_only_request_ours(const analysis::Runtime& runtime, std::string settings) {
  if (settings.empty()) return false;
  const bool has_flags = !runtime.own_request.empty();
  const std::string ours =
      has_flags ? std::string(runtime.setting) : fmt::format("{}={}", runtime.variable, runtime.setting);
  if (const size_t at = settings.find(ours); at != std::string::npos) settings.erase(at, ours.size());
  if (has_flags) return !analysis::has_flag({settings}, runtime.own_request);
  return analysis::own_setting(runtime).empty() && !analysis::has_flag({settings}, runtime.variable) &&
         !analysis::has_flag({settings}, runtime.older_variable);
}

bool asks_for_v8_log(const std::string& argument) {
  return argument == "--prof" || argument.starts_with("--log");
}

std::string working_folder_of(pid_t proc_id, const std::string& fallback) {
  std::error_code gone;
  const std::string folder = std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", proc_id), gone);
  return gone ? fallback : folder;
}

void remove_if_written_by(const std::string& path, uid_t user, int64_t unix_ns, off_t longest = INT64_MAX) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && status.st_uid == user && status.st_size <= longest &&
      status.st_ctim.tv_sec * kSecondNs + status.st_ctim.tv_nsec >= unix_ns - kFileClockSlackNs) {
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
  struct stat owner {};
  if (!turned_on_ || stat(fmt::format("/proc/{}", proc_id).c_str(), &owner) != 0 ||
      !is_only_request_ours(runtime,
                            read_process_file(proc_id, "cmdline") + read_process_file(proc_id, "environ"))) {
    return;
  }
  const bool has_idle_log =
      &runtime == &analysis::kNode && std::ranges::none_of(process.arguments, asks_for_v8_log);
  tracked.litter = {process.pid, owner.st_uid,
                    read_clock_ns(CLOCK_REALTIME) - (monotonic_now_ns() - process.start_ns),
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
    if (!jvm->request && !capture.is_idle() && now_ns >= jvm->next_request_ns) {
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

void JitRuntimes::fetch_maps(const capture::Capture& capture, const std::function<void()>& meanwhile) {
  const auto is_pending = [](std::optional<JvmMapRequest>& request) {
    if (request && request->advance() != JvmMapRequest::State::pending) request.reset();
    return request.has_value();
  };
  for (const capture::CapturedProcess* process : capture.processes()) {
    Tracked* jvm = jvm_of(*process);
    // One that is pending may have sent the signal, which must not be sent twice.
    if (jvm != nullptr && !is_pending(jvm->request)) jvm->request.emplace(*process, turned_on_);
  }
  for (const int64_t deadline_ns = monotonic_now_ns() + kAnswerPatienceNs;
       monotonic_now_ns() < deadline_ns;) {
    bool waits = false;
    for (auto& [id, tracked] : processes_) waits |= is_pending(tracked.request);
    if (!waits) return;
    std::this_thread::sleep_for(kAnswerPollInterval);
    meanwhile();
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
    remove_if_written_by("/tmp/" + fmt::format(fmt::runtime(name), litter.pid), litter.user,
                         litter.start_unix_ns);
  const std::string ending = fmt::format("-{}-v8.log", litter.pid);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(litter.log_folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with("isolate-0x") && name.ends_with(ending))
      remove_if_written_by(entry->path(), litter.user, litter.start_unix_ns, kLongestIdleLog);
  }
}

}  // namespace prof::recording
