#include "collector/recording/waiting/dump_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof {
namespace {

// Enough to find some of a pool in a debugger, and few enough for one line or two.
constexpr size_t kMostThreadsNamed = 8;

struct DumpGroup {
  std::string description;
  std::vector<const DumpedThread*> threads;
};

std::string describe_position(const DumpedThread& thread) {
  std::string text = terminal_text(thread.state) + "\n";
  for (const auto& [key, value] : thread.labels)
    text += log_line(fmt::format("  label {}={}", key, value)) + "\n";
  for (auto frame = thread.frames.begin(); frame != thread.frames.end();) {
    const auto other =
        std::find_if(frame, thread.frames.end(), [&](const auto& next) { return next != *frame; });
    const std::string repeats = other - frame > 1 ? fmt::format("  ({} times)", other - frame) : "";
    text += "    " + log_line(*frame) + repeats + "\n";
    frame = other;
  }
  return text;
}

std::string name_threads(const std::vector<const DumpedThread*>& threads) {
  std::string text =
      threads.size() == 1 ? "Thread " : fmt::format("{} threads: ", format_count(threads.size()));
  for (size_t i = 0; i < std::min(threads.size(), kMostThreadsNamed); ++i) {
    const DumpedThread& thread = *threads[i];
    const std::string process = thread.pid == thread.tid ? "" : fmt::format(" in {}", thread.pid);
    text += fmt::format("{}{} ({}{})", i == 0 ? "" : ", ", thread.tid, thread.name, process);
  }
  if (threads.size() > kMostThreadsNamed)
    text += fmt::format(" and {} more", threads.size() - kMostThreadsNamed);
  return log_line(text);
}

}  // namespace

std::string format_dump(const std::vector<DumpedThread>& threads) {
  std::vector<DumpGroup> groups;
  std::map<std::string, size_t> group_of;
  std::set<int32_t> processes;
  for (const DumpedThread& thread : threads) {
    const auto [entry, is_new] = group_of.try_emplace(describe_position(thread), groups.size());
    if (is_new) groups.push_back({entry->first, {}});
    groups[entry->second].threads.push_back(&thread);
    processes.insert(thread.pid);
  }
  std::stable_sort(groups.begin(), groups.end(), [](const DumpGroup& a, const DumpGroup& b) {
    return a.threads.size() < b.threads.size();
  });
  std::string text = fmt::format("{} in {}\n", format_count(threads.size(), "thread", "threads"),
                                 format_count(processes.size(), "process", "processes"));
  for (const DumpGroup& group : groups) text += "\n" + name_threads(group.threads) + ": " + group.description;
  return text;
}

}  // namespace prof
