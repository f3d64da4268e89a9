#include <algorithm>
#include <map>

#include "collector/analysis/frames.h"
#include "collector/base/text.h"
#include "collector/views/export.h"
#include "collector/views/exports/limits.h"
#include "collector/views/function_keys.h"

namespace prof {
namespace {

// The format has no escapes, and a semicolon would start another frame.
std::string folded_frame(std::string_view name) {
  std::string text(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return log_line(text);
}

std::string folded_prefix(const Profile& profile, const Thread& thread, ExportOptions::Prefix prefix) {
  if (prefix == ExportOptions::Prefix::none) return "";
  const std::string process = folded_frame(process_name(profile.processes[thread.process])) + ";";
  return prefix == ExportOptions::Prefix::process
             ? process
             : process + folded_frame(thread_name(profile, thread)) + ";";
}

}  // namespace

void write_folded(const Profile& profile, const ExportOptions& options, Output& out) {
  const FunctionKeys names(profile, options.signatures, FunctionKeys::Modules::merged);
  const StackTree tree(profile, profile.samples, names.key_of());
  std::vector<std::string> frames(names.size());
  for (StackTree::Key key = 0; key < names.size(); ++key) frames[key] = folded_frame(names[key].name);
  std::vector<std::string> prefixes;
  prefixes.reserve(profile.threads.size());
  for (const Thread& thread : profile.threads)
    prefixes.push_back(folded_prefix(profile, thread, options.prefix));

  std::map<std::pair<StackTree::NodeId, std::string_view>, int64_t> weights;
  for (const Sample& sample : profile.samples) {
    weights[{tree.node_of(sample.stack), prefixes[sample.thread]}] += sample.value;
  }

  uint64_t frame_count = 0;
  for (const auto& [line, ns] : weights) frame_count += tree[line.first].depth;
  check_spelled_out_frames(frame_count);

  std::string path;
  tree.walk(
      [&](StackTree::NodeId id) {
        if (tree[id].parent != StackTree::kRoot) path += ';';
        path += frames[tree[id].key];
        for (auto line = weights.lower_bound({id, ""}); line != weights.end() && line->first.first == id;
             ++line) {
          const int64_t microseconds = (line->second + 500) / 1000;
          if (microseconds > 0) out.print("{}{} {}\n", line->first.second, path, microseconds);
        }
        return true;
      },
      [&](StackTree::NodeId id) {
        path.resize(tree[id].parent == StackTree::kRoot ? 0 : path.size() - frames[tree[id].key].size() - 1);
      });
}

}  // namespace prof
