// speedscope's own file format, with a "sampled" profile for each thread.
#include <algorithm>
#include <map>

#include "collector/analysis/frames.h"
#include "collector/base/json_writer.h"
#include "collector/base/text.h"
#include "collector/views/export.h"
#include "collector/views/exports/limits.h"
#include "collector/views/function_keys.h"

namespace prof {
namespace {

// The format spells out every sample's stack. Past this many frames, about 100 MB, a browser cannot load
// it, so equal stacks are merged and the order in time is given up.
constexpr uint64_t kMostFramesInTimeOrder = 20'000'000;

struct StackRun {
  StackTree::NodeId node = kNone;
  int64_t ns = 0;
};

using ThreadRuns = std::map<ThreadId, std::vector<StackRun>>;

void merge_equal_stacks(std::vector<StackRun>& runs) {
  std::map<StackTree::NodeId, int64_t> merged;
  for (const auto& [node, ns] : runs) merged[node] += ns;
  runs.clear();
  for (const auto& [node, ns] : merged) runs.push_back({node, ns});
}

ThreadRuns runs_in_time_order(const Profile& profile, const StackTree& tree) {
  ThreadRuns threads;
  for (const Sample& sample : profile.samples) {
    std::vector<StackRun>& runs = threads[sample.thread];
    const StackTree::NodeId node = tree.node_of(sample.stack);
    if (runs.empty() || runs.back().node != node) runs.push_back({node});
    runs.back().ns += sample.value;
  }
  return threads;
}

uint64_t frames_in_runs(const ThreadRuns& threads, const StackTree& tree) {
  uint64_t frames = 0;
  for (const auto& [thread, runs] : threads) {
    for (const StackRun& run : runs) frames += tree[run.node].depth;
  }
  return frames;
}

int64_t runs_total_ns(const std::vector<StackRun>& runs) {
  int64_t total = 0;
  for (const StackRun& run : runs) total += run.ns;
  return total;
}

void write_speedscope_thread(JsonWriter& json, const std::string& name, const StackTree& tree,
                             const std::vector<StackRun>& runs) {
  json.begin_object().field("type", "sampled").field("name", name).field("unit", "microseconds");
  json.field("startValue", 0).field("endValue", runs_total_ns(runs) / 1000).key("samples").begin_array();
  std::vector<StackTree::Key> keys;
  for (const StackRun& run : runs) {
    keys.clear();
    for (StackTree::NodeId id = run.node; id != StackTree::kRoot; id = tree[id].parent)
      keys.push_back(tree[id].key);
    std::reverse(keys.begin(), keys.end());
    json.array(keys);
  }
  json.end_array().key("weights").array(runs, [](const StackRun& run) { return run.ns / 1000; }).end_object();
}

}  // namespace

void write_speedscope(const Profile& profile, const ExportOptions& options, Output& out) {
  const FunctionKeys names(profile, options.signatures);
  const StackTree tree(profile, profile.samples, names.key_of());
  ThreadRuns threads = runs_in_time_order(profile, tree);
  const bool in_time_order = frames_in_runs(threads, tree) <= kMostFramesInTimeOrder;
  if (!in_time_order) {
    for (auto& [thread, runs] : threads) merge_equal_stacks(runs);
    check_spelled_out_frames(frames_in_runs(threads, tree));
  }

  JsonWriter json(out);
  json.begin_object().field("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.field("exporter", "prof")
      .field("name", shell_words(profile.summary.command))
      .field("activeProfileIndex", 0);
  json.key("shared").begin_object().key("frames").begin_array();
  for (StackTree::Key key = 0; key < names.size(); ++key) {
    const Function& function = profile.functions[names[key].function];
    json.begin_object().field("name", names[key].name);
    if (!function.file.empty()) json.field("file", function.file);
    if (function.line != 0) json.field("line", function.line);
    json.end_object();
  }
  json.end_array().end_object().key("profiles").begin_array();

  std::multimap<int64_t, ThreadId, std::greater<>> busiest_first;
  for (const auto& [id, runs] : threads) busiest_first.emplace(runs_total_ns(runs), id);
  for (const auto& [ns, id] : busiest_first) {
    const Thread& thread = profile.threads[id];
    const std::string name =
        fmt::format("{} (tid {} of {}), {} time{}", thread_name(profile, thread), thread.tid,
                    process_name(profile.processes[thread.process]), options.metric == "cpu" ? "CPU" : "wall",
                    in_time_order ? "" : ", not in time order");
    write_speedscope_thread(json, name, tree, threads[id]);
  }
  if (threads.empty()) write_speedscope_thread(json, "no samples", tree, {});
  json.end_array().end_object();
  out.write("\n");
}

}  // namespace prof
