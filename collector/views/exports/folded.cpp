#include <algorithm>
#include <map>

#include "collector/analysis/function_index.h"
#include "collector/analysis/short_names.h"
#include "collector/base/text.h"
#include "collector/views/export.h"
#include "collector/views/exports/limits.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

// The format has no escapes, and a semicolon would start another frame.
std::string folded_frame(std::string_view name) {
  std::string text(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return log_line(text) + ";";
}

}  // namespace

std::string folded_prefix(const Profile& profile, const Thread& thread, const std::string& prefix) {
  if (prefix.empty()) return "";
  const std::string process = folded_frame(analysis::process_title(profile.processes[thread.process]));
  return prefix == "process" ? process : process + folded_frame(analysis::thread_name(profile, thread));
}

void write_folded(const Profile& profile, const ExportOptions& options, Output& out) {
  // The format holds names alone, so functions that share one share their lines.
  Interner<std::string> frames;
  analysis::Selection shown = options.selection;
  shown.interpreter_frames = true;
  const auto key_of = [&](const analysis::Frame& frame) {
    const std::string_view name =
        analysis::shown_name(profile.functions[frame.source.function], options.signatures);
    return frames.id(folded_frame(shown.merge_templates ? analysis::template_name(name) : name));
  };
  const analysis::CostTree tree(profile, profile.samples, key_of, {profile, shown});
  std::vector<std::string> prefixes;
  prefixes.reserve(profile.threads.size());
  for (const Thread& thread : profile.threads)
    prefixes.push_back(folded_prefix(profile, thread, options.prefix));

  std::map<std::pair<analysis::NodeId, std::string_view>, int64_t> lines;
  for (const Sample& sample : profile.samples)
    lines[{tree.node_of[sample.stack], prefixes[sample.thread]}] += sample.value;

  const std::vector<uint32_t> depths = tree.depths();
  uint64_t frame_count = 0;
  for (const auto& [line, value] : lines) frame_count += depths[line.first];
  check_spelled_out_frames(frame_count);

  const int64_t per_weight =
      style_of(analysis::metric_named(profile, options.selection.metric).unit).per_weight;
  std::string path;
  const auto enter = [&](analysis::NodeId id) {
    path += frames[tree[id].key];
    for (auto line = lines.lower_bound({id, ""}); line != lines.end() && line->first.first == id; ++line) {
      const int64_t weight = (line->second + per_weight / 2) / per_weight;
      if (weight > 0)
        out.print("{}{} {}\n", line->first.second, std::string_view(path.data(), path.size() - 1), weight);
    }
    return true;
  };
  tree.walk(
      enter, [&](analysis::NodeId id) { path.resize(path.size() - frames[tree[id].key].size()); },
      tree.total);
}

}  // namespace prof::views
