#include "collector/analysis/alerts.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "collector/analysis/commands.h"
#include "collector/analysis/endings.h"
#include "collector/analysis/own_code.h"
#include "collector/analysis/short_names.h"
#include "collector/base/interner.h"
#include "collector/base/signal_names.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

constexpr size_t kMostAlertsOfAKind = 3;
// With these a line stays under 150 columns.
constexpr size_t kAlertLabelColumns = 50;
constexpr size_t kAlertColumns = 148;
constexpr size_t kLeastAlertNameColumns = 20;

// Shells, node and the JVM catch these signals, and exit with 128 more.
bool was_asked_to_stop(const Process& process) {
  if (!process.wait_status) return false;
  const int signal =
      fatal_signal(process) != 0 ? fatal_signal(process) : WEXITSTATUS(*process.wait_status) - 128;
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT || signal == SIGPIPE;
}

// Go never calls exit().
bool runs_go(const Profile& profile) {
  return std::ranges::any_of(profile.functions, [](const Function& function) {
    return function.name.starts_with("runtime.goexit") || function.name.starts_with("runtime.rt0_go");
  });
}

std::string what_happened(const Process& process) {
  const int signal = fatal_signal(process);
  if (has_crashed(process)) return "crashed with " + signal_name(signal);
  if (signal != 0) return "was killed by " + signal_name(signal);
  if (process.wait_status) return fmt::format("exited with status {}", WEXITSTATUS(*process.wait_status));
  return "died of an unknown signal, or skipped exit(),";
}

}  // namespace

std::vector<BadEnding> bad_endings(const Profile& profile) {
  using enum BadEnding::Kind;
  std::vector<BadEnding> endings;
  for (ProcessId id = 0; id < profile.processes.size(); ++id) {
    const Process& process = profile.processes[id];
    if (has_crashed(process)) {
      endings.push_back({id, crashed});
    } else if (!process.is_first || profile.summary.timed_out || was_asked_to_stop(process)) {
      continue;
    } else if (has_failed(process)) {
      endings.push_back({id, fatal_signal(process) != 0 ? killed : failed});
    } else if (has_vanished(process) && !runs_go(profile)) {
      endings.push_back({id, killed});
    }
  }
  std::ranges::stable_sort(endings, {}, [&](const BadEnding& ending) {
    return std::pair(ending.kind, profile.processes[ending.process].end_ns);
  });
  return endings;
}

Alerts::Alerts(const Profile& profile, std::vector<BadEnding> endings)
    : profile_(profile), endings_(std::move(endings)) {
  for (const BadEnding& ending : endings_) {
    if (ending.is_death()) last_samples_.try_emplace(ending.process);
  }
}

void Alerts::add(std::span<const Sample> samples) {
  if (last_samples_.empty()) return;
  for (const Sample& sample : samples) {
    const auto last = last_samples_.find(profile_.threads[sample.thread].process);
    if (last != last_samples_.end() && on_cpu(sample.state) && sample.time_ns >= last->second.time_ns)
      last->second = sample;
  }
}

// The innermost of the user's own, if any. Empty without a sample that has a name.
std::string Alerts::last_function(ProcessId process) const {
  const auto last = last_samples_.find(process);
  if (last == last_samples_.end() || last->second.stack == kNone) return "";
  std::vector<const SourceFrame*> frames = frames_of(profile_, last->second.stack);
  std::erase_if(frames, [&](const SourceFrame* frame) {
    return profile_.functions[frame->function].kind == FrameKind::synthetic;
  });
  if (frames.empty()) return "";
  const OwnCode own_code(profile_);
  const auto own =
      std::ranges::find_if(frames, [&](const auto* frame) { return own_code.holds(frame->function); });
  const Function& function = profile_.functions[(own != frames.end() ? *own : frames.front())->function];
  return function.named ? short_names(std::array<std::string_view, 1>{function.name}).front() : "";
}

std::string Alerts::line_for(const std::string& label, const std::vector<BadEnding>& alike) const {
  const Process& process = profile_.processes[alike.front().process];
  std::string line = fmt::format("{} (pid {}) {} after {}", fit_width(label, kAlertLabelColumns), process.pid,
                                 what_happened(process), format_duration(process.end_ns - process.start_ns));
  if (alike.size() > 1) return line + fmt::format(", and so did {} more", format_count(alike.size() - 1));
  const std::string function = last_function(alike.front().process);
  const std::string start = line + "; its last sample was in ";
  if (function.empty() || display_width(start) + kLeastAlertNameColumns > kAlertColumns) return line;
  return start + fit_name(terminal_text(function), kAlertColumns - display_width(start));
}

std::vector<std::string> Alerts::lines() const {
  if (endings_.empty()) return {};
  const std::vector<std::string> labels = command_labels(profile_);
  Interner<std::string> keys;
  std::vector<std::vector<BadEnding>> groups;
  for (const BadEnding& ending : endings_) {
    const auto [id, is_new] =
        keys.intern(labels[ending.process] + ending_text(profile_.processes[ending.process]));
    (is_new ? groups.emplace_back() : groups[id]).push_back(ending);
  }
  std::vector<std::string> lines;
  for (const bool of_deaths : {true, false}) {
    size_t shown = 0;
    size_t left_out = 0;
    for (const std::vector<BadEnding>& alike : groups) {
      if (alike.front().is_death() != of_deaths) continue;
      if (++shown > kMostAlertsOfAKind) {
        left_out += alike.size();
      } else {
        lines.push_back(line_for(labels[alike.front().process], alike));
      }
    }
    if (left_out == 0) continue;
    lines.push_back(fmt::format("{} {}: prof report --commands shows how each ended",
                                format_count(left_out, "more process", "more processes"),
                                of_deaths ? "died" : "failed"));
  }
  return lines;
}

}  // namespace prof::analysis
