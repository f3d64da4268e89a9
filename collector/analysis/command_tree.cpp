#include "collector/analysis/command_tree.h"

#include <algorithm>
#include <numeric>

#include "collector/analysis/endings.h"
#include "collector/analysis/frames.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

// A wrapper takes no more than this, or than a small part of what its child takes.
constexpr int64_t kWrapperCpuNs = 20'000'000;
constexpr int64_t kWrapperElapsedNs = 100'000'000;
constexpr int64_t kWrapperOneIn = 20;
constexpr size_t kWidestWrapper = 40;

struct Offspring {
  uint32_t children = 0;
  int64_t own_cpu_ns = 0;
  int64_t total_cpu_ns = 0;
  Stretch lifetime;  // through any exec
};

ProcessId parent_of(const Profile& profile, ProcessId id) {
  return profile.processes[id].parent < id ? profile.processes[id].parent : kNone;
}

bool is_exec_of(const Process& process, const Process& parent) {
  return process.pid == parent.pid && parent.ending == Ending::replaced;
}

std::vector<Offspring> offspring_of(const Profile& profile) {
  std::vector<Offspring> all(profile.processes.size());
  for (const Sample& sample : profile.samples) {
    if (on_cpu(sample.state)) all[profile.threads[sample.thread].process].own_cpu_ns += sample.value;
  }
  for (auto id = static_cast<ProcessId>(all.size()); id-- > 0;) {
    const Process& process = profile.processes[id];
    Offspring& own = all[id];
    own.total_cpu_ns += own.own_cpu_ns;
    own.lifetime = {process.start_ns, std::max({process.start_ns, process.end_ns, own.lifetime.end_ns})};
    const ProcessId parent = parent_of(profile, id);
    if (parent == kNone) continue;
    ++all[parent].children;
    all[parent].total_cpu_ns += own.total_cpu_ns;
    if (is_exec_of(process, profile.processes[parent])) all[parent].lifetime = own.lifetime;
  }
  return all;
}

// Whether one row for both would hide nothing.
bool is_wrapped(const Profile& profile, const std::vector<Offspring>& all, ProcessId child) {
  const ProcessId parent = parent_of(profile, child);
  if (parent == kNone || all[parent].children != 1) return false;
  const auto length = [&](ProcessId id) { return overlap_ns(all[id].lifetime, all[id].lifetime); };
  const Process& wrapper = profile.processes[parent];
  const bool ends_worse =
      has_crashed(wrapper) || (has_failed(wrapper) && !has_failed(profile.processes[child]));
  return !ends_worse &&
         all[parent].own_cpu_ns <= std::max(kWrapperCpuNs, all[child].total_cpu_ns / kWrapperOneIn) &&
         std::abs(length(parent) - length(child)) <=
             std::max(kWrapperElapsedNs, length(child) / kWrapperOneIn);
}

// As "env X=1 app" and "sh -c 'app 3'" do. The child's label then says it all.
bool spells_out(const Process& wrapper, const Process& child) {
  if (child.arguments.empty()) return false;
  if (wrapper.arguments == child.arguments) return true;
  const std::string_view program = base_name(child.arguments.front());
  for (size_t i = 1; i < wrapper.arguments.size() && !program.empty(); ++i) {
    const std::string_view text = wrapper.arguments[i];
    for (size_t at = text.find(program); at != std::string_view::npos; at = text.find(program, at + 1)) {
      const std::string_view rest = text.substr(at + program.size());
      if ((at == 0 || text[at - 1] == '/' || text[at - 1] == ' ') &&
          (rest.empty() || rest[0] == ' ' || rest[0] == ';')) {
        return true;
      }
    }
  }
  return false;
}

bool is_fork(const Profile& profile, ProcessId id) {
  const ProcessId parent = parent_of(profile, id);
  return parent != kNone && profile.processes[parent].pid != profile.processes[id].pid &&
         profile.processes[parent].arguments == profile.processes[id].arguments;
}

}  // namespace

bool is_time_of_exits(const Profile& profile, const Sample& sample) {
  return sample.state == SampleState::kernel &&
         physical_function(profile, sample.stack).marker == Marker::process_exit;
}

int64_t overlap_ns(Stretch a, Stretch b) {
  const int64_t start_ns = std::max({a.start_ns, b.start_ns, int64_t{0}});
  const int64_t end_ns = std::min(a.end_ns, b.end_ns);
  return end_ns < start_ns ? -1 : end_ns - start_ns;
}

CommandTree::CommandTree(const Profile& profile, std::span<const std::string> labels) {
  const std::vector<Offspring> all = offspring_of(profile);
  std::vector<ProcessId> named_wrappers;  // by command: the first that says what its child does not
  for (ProcessId id = 0; id < all.size(); ++id) {
    const ProcessId parent = parent_of(profile, id);
    if (!is_wrapped(profile, all, id)) {
      command_of.push_back(static_cast<uint32_t>(commands.size()));
      commands.push_back({parent == kNone ? kNone : command_of[parent], id, labels[id], all[id].lifetime});
      if (is_fork(profile, id) && labels[id] == labels[parent]) commands.back().name += " (fork)";
      named_wrappers.push_back(kNone);
      continue;
    }
    const uint32_t index = command_of.emplace_back(uint32_t{command_of[parent]});
    ProcessId& wrapper = named_wrappers[index];
    if (wrapper == kNone && !is_fork(profile, parent) &&
        !spells_out(profile.processes[parent], profile.processes[id])) {
      wrapper = parent;
    }
    Command& command = commands[index];
    command.process = id;
    command.name =
        wrapper == kNone ? labels[id] : fit_width(labels[wrapper], kWidestWrapper) + " › " + labels[id];
    command.lifetime.end_ns = std::max(command.lifetime.end_ns, all[id].lifetime.end_ns);
  }
}

std::vector<bool> CommandTree::selected(const Profile& profile, const Selection& selection) const {
  std::vector<bool> passes(commands.size());
  if (!selection.threads.empty() || !selection.functions.empty() || !selection.labels.empty()) return passes;
  const std::vector<bool> processes = selected_processes(profile, selection);
  for (ProcessId id = 0; id < processes.size(); ++id) {
    if (processes[id]) passes[command_of[id]] = true;
  }
  return passes;
}

std::vector<int64_t> CommandTree::time_alone(Stretch range) const {
  std::vector<Stretch> rest;  // what no child so far has reached
  std::vector<int64_t> alone;
  for (const Command& command : commands) {
    rest.push_back({std::max(command.lifetime.start_ns, range.start_ns),
                    std::min(command.lifetime.end_ns, range.end_ns)});
    alone.push_back(std::max<int64_t>(0, overlap_ns(command.lifetime, range)));
  }
  std::vector<uint32_t> by_start(commands.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::sort(by_start, {}, [&](uint32_t id) { return commands[id].lifetime.start_ns; });
  for (const uint32_t id : by_start) {
    const auto& [parent, process, name, lifetime] = commands[id];
    if (parent == kNone) continue;
    alone[parent] -= std::max<int64_t>(0, overlap_ns(lifetime, rest[parent]));
    rest[parent].start_ns = std::max(rest[parent].start_ns, lifetime.end_ns);
  }
  return alone;
}

}  // namespace prof::analysis
