#include "tests/profile/profile_builder.h"

#include <algorithm>

namespace prof {
namespace {

constexpr int64_t kBuiltSampleNs = 1'000'000;

std::vector<std::string_view> split_text(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

SampleState state_of_leaf(const std::string& name) {
  if (name.starts_with("[waiting")) return SampleState::waiting;
  return name == "[runnable]" ? SampleState::runnable : SampleState::user;
}

}  // namespace

ProfileBuilder::ProfileBuilder() {
  profile_.summary = {.command = {"app"},
                      .clock = "perf+timer",
                      .frequency_hz = 1000,
                      .start_unix_ns = 1'700'000'000'000'000'000,
                      .finished = true};
}

ProfileBuilder& ProfileBuilder::thread(const std::string& name, const std::string& process) {
  auto& processes = profile_.processes;
  const std::string path = "/bin/" + process;
  const auto owner =
      static_cast<ProcessId>(std::ranges::find(processes, path, &Process::path) - processes.begin());
  if (owner == processes.size()) {
    processes.push_back(
        {.pid = static_cast<int32_t>(1000 * (owner + 1)), .path = path, .arguments = {process}});
  }
  int32_t tid = processes[owner].pid;
  for (thread_ = 0; thread_ < profile_.threads.size(); ++thread_) {
    if (profile_.threads[thread_].process != owner) continue;
    if (profile_.threads[thread_].name == name) return *this;
    ++tid;
  }
  profile_.threads.push_back({.process = owner, .tid = tid, .name = name});
  return *this;
}

ProfileBuilder& ProfileBuilder::labels(const LabelSet& labels) {
  labels_ = labels.empty() ? kNone : static_cast<LabelSetId>(profile_.label_sets.size());
  if (!labels.empty()) profile_.label_sets.push_back(labels);
  return *this;
}

ProfileBuilder::Frame ProfileBuilder::parse_frame(std::string_view text) {
  Frame frame{.inlined = text.starts_with('+')};
  if (frame.inlined) text.remove_prefix(1);
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    frame.module = text.substr(at + 1);
    text = text.substr(0, at);
  }
  const size_t colon = text.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && text[colon] == ':' && colon + 1 < text.size()) {
    frame.line = static_cast<uint32_t>(std::stoul(std::string(text.substr(colon + 1))));
    text = text.substr(0, colon);
  }
  frame.name = text;
  return frame;
}

std::vector<std::pair<std::vector<ProfileBuilder::Frame>, int>> ProfileBuilder::parse_lines(
    std::string_view lines) {
  std::vector<std::pair<std::vector<Frame>, int>> parsed;
  for (std::string_view line : split_text(lines, '\n')) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (line.empty()) continue;
    const size_t space = line.rfind(' ');
    std::vector<Frame> frames;
    for (const auto text : split_text(line.substr(0, space), ';')) frames.push_back(parse_frame(text));
    parsed.emplace_back(frames, std::stoi(std::string(line.substr(space + 1))));
  }
  return parsed;
}

ProfileBuilder& ProfileBuilder::folded(std::string_view lines) {
  for (const auto& [frames, samples] : parse_lines(lines)) add(frames, samples);
  return *this;
}

ProfileBuilder& ProfileBuilder::blocks(std::string_view lines, uint64_t size, uint32_t interval) {
  profile_.summary.heap_interval = interval;
  for (const auto& [frames, count] : parse_lines(lines)) {
    const StackId stack = stack_of(frames);
    profile_.heap.push_back({profile_.threads[thread_].end_ns += kBuiltSampleNs, size, thread_, stack,
                             labels_, interval, static_cast<uint32_t>(std::max(count, 0)), count});
    extend_lifetimes();
  }
  std::ranges::stable_sort(profile_.heap, {}, &HeapChange::time_ns);
  return *this;
}

ProfileBuilder& ProfileBuilder::stack(const std::vector<std::string>& names, int samples) {
  std::vector<Frame> frames;
  frames.reserve(names.size());
  for (const auto& name : names) frames.push_back({.name = name});
  add(frames, samples);
  return *this;
}

StackId ProfileBuilder::stack_of(const std::vector<Frame>& frames) {
  if (thread_ == kNone) thread("main");
  StackId leaf = kNone;
  for (size_t next = 0; next < frames.size();) {
    Location location;
    do {
      const FunctionId function = function_id(frames[next]);
      location.module = profile_.functions[function].module;
      location.frames.push_back({function, profile_.functions[function].file, frames[next].line});
    } while (++next < frames.size() && frames[next].inlined);
    leaf = child(leaf, location);
  }
  return leaf;
}

void ProfileBuilder::add(const std::vector<Frame>& frames, int samples) {
  const StackId leaf = stack_of(frames);
  const SampleState state = state_of_leaf(frames.back().name);
  Thread& owner = profile_.threads[thread_];
  for (int i = 0; i < samples; ++i) {
    owner.end_ns += kBuiltSampleNs;
    profile_.samples.push_back({owner.end_ns, kBuiltSampleNs, thread_, leaf, labels_, state,
                                on_cpu(state) ? kCpuMetric : kWallMetric});
  }
  Summary& summary = profile_.summary;
  summary.wall |= !on_cpu(state);
  summary.cpu_ns += on_cpu(state) ? samples * kBuiltSampleNs : 0;
  extend_lifetimes();
}

void ProfileBuilder::extend_lifetimes() {
  Summary& summary = profile_.summary;
  const Thread& owner = profile_.threads[thread_];
  profile_.metrics = recorded_metrics(summary);
  summary.duration_ns = std::max(summary.duration_ns, owner.end_ns);
  profile_.processes[owner.process].end_ns = summary.duration_ns;
}

ModuleId ProfileBuilder::module_id(const std::string& name) {
  auto& modules = profile_.modules;
  const std::string path = "/bin/" + name;
  const auto id = static_cast<ModuleId>(std::ranges::find(modules, path, &Module::path) - modules.begin());
  if (id == modules.size()) {
    modules.push_back({path, "b01d" + std::to_string(1000 + id), ModuleKind::elf, true, true});
    modules.back().holds_interpreter = name == "python3";
  }
  return id;
}

Function ProfileBuilder::script_function(const Frame& frame) {
  auto& modules = profile_.modules;
  const auto id =
      static_cast<ModuleId>(std::ranges::find(modules, "[python]", &Module::path) - modules.begin());
  if (id == modules.size()) modules.push_back({"[python]", "", ModuleKind::interpreted});
  const size_t hash = frame.module.find('#');
  return {.name = frame.name,
          .file = frame.module.substr(0, hash),
          .line = hash == std::string::npos
                      ? 1
                      : static_cast<uint32_t>(std::stoul(frame.module.substr(hash + 1))),
          .module = id,
          .kind = FrameKind::interpreted};
}

FunctionId ProfileBuilder::function_id(const Frame& frame) {
  const auto [entry, added] = functions_.try_emplace({frame.name, frame.module}, profile_.functions.size());
  if (added && (frame.module.find('/') != std::string::npos || frame.module.starts_with('<'))) {
    profile_.functions.push_back(script_function(frame));
  } else if (added) {
    Function function{.name = frame.name, .named = frame.name.find("+0x") == std::string::npos};
    if (!frame.name.starts_with('[')) function.module = module_id(frame.module);
    if (!frame.name.starts_with('[') && function.named) function.file = frame.module + ".c";
    if (!function.named)
      function.start = std::stoull(frame.name.substr(frame.name.rfind('+') + 1), nullptr, 16);
    if (frame.name.starts_with('[')) function.kind = FrameKind::synthetic;
    if (frame.name == "[truncated]") function.marker = Marker::truncated;
    if (frame.name == "[unread frames]") function.marker = Marker::unread;
    if (frame.name == "[runnable]") function.marker = Marker::runnable;
    if (frame.name.starts_with("[waiting")) function.marker = Marker::waiting;
    profile_.functions.push_back(function);
  }
  return entry->second;
}

StackId ProfileBuilder::child(StackId parent, const Location& location) {
  std::vector<uint32_t> key;
  for (const SourceFrame& frame : location.frames) key.insert(key.end(), {frame.function, frame.line});
  const auto [place, new_place] = locations_.try_emplace(key, profile_.locations.size());
  if (new_place) {
    profile_.locations.push_back(location);
    if (profile_.functions[location.frames[0].function].kind != FrameKind::interpreted)
      profile_.locations.back().address = 0x1000 + 16 * profile_.locations.size();
  }
  const auto [node, new_node] = stacks_.try_emplace({parent, place->second}, profile_.stacks.size());
  if (new_node) profile_.stacks.push_back({parent, place->second});
  return node->second;
}

Profile profile_with_allocations() {
  Profile profile = profile_from_folded("main;work 10\nmain;reserve 3\nmain;copy 1");
  profile.summary.cpu_ns = 10 * kBuiltSampleNs;
  profile.metrics.push_back({"allocated", "allocated memory", Unit::bytes});
  for (size_t id = 10; id < profile.samples.size(); ++id) {
    profile.samples[id].state = SampleState::none;
    profile.samples[id].metric = 1;
  }
  profile.samples.back().value = 500;
  return profile;
}

Profile with_rows_twice(Profile profile) {
  const Profile first = profile;
  const auto copy_of = [](uint32_t id, const auto& table) {
    return id == kNone ? id : id + static_cast<uint32_t>(table.size());
  };
  for (const Function& function : first.functions) profile.functions.push_back(function);
  for (const LabelSet& labels : first.label_sets) profile.label_sets.push_back(labels);
  for (const Location& location : first.locations) {
    for (SourceFrame& frame : profile.locations.emplace_back(location).frames)
      frame.function = copy_of(frame.function, first.functions);
  }
  for (const StackNode& node : first.stacks)
    profile.stacks.push_back({copy_of(node.parent, first.stacks), copy_of(node.location, first.locations)});
  for (size_t index = 1; index < profile.samples.size(); index += 2) {
    Sample& sample = profile.samples[index];
    sample.stack = copy_of(sample.stack, first.stacks);
    sample.labels = copy_of(sample.labels, first.label_sets);
  }
  return profile;
}

std::vector<std::string> hostile_names() {
  using namespace std::string_literals;
  return {"</script><script>alert(1)</script>",
          "quotes\"'`\\",
          "semi;colon 7",
          "new\nline\r::error::x",
          "\x1b[31mred\x1b]0;title\x07",
          "bad\xff\xc0\xafutf8\xed\xa0\x80",
          "nul\0byte"s,
          "]]>&amp;<!--|*_[x](y)",
          "##[error]x",
          "c1\xc2\x9b line\xe2\x80\xa8 not\xef\xbf\xbf"};
}

}  // namespace prof
