#include "collector/remote/segments.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "collector/analysis/frames.h"
#include "collector/analysis/quality.h"
#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/profile/row_hashes.h"
#include "collector/profile/stack_table.h"
#include "collector/remote/push_target.h"
#include "collector/views/export.h"
#include "collector/views/gzip.h"

namespace prof::remote {
namespace {

constexpr size_t kMostSegmentMegabytes = 64;
// A segment has stated the heap that it starts with by then, since its rows are a microsecond apart.
constexpr int64_t kRestatedNs = 10'000;

struct SegmentBuffer final : Output {
  void write(std::string_view bytes) override {
    if (file.size() + bytes.size() > kMostSegmentMegabytes << 20)
      throw Error(fmt::format("a segment is larger than {} MB; use a shorter time", kMostSegmentMegabytes));
    file += bytes;
  }

  std::string file;
};

std::string gzipped(std::string_view bytes) {
  StringOutput out;
  views::GzipOutput compressed(out);
  compressed.write(bytes);
  compressed.finish();
  return out.text();
}

views::ExportOptions remote_export_options(const Profile& segment) {
  const analysis::Quality quality = analysis::assess_quality(segment);
  views::ExportOptions options{.ids = false};
  for (const auto* lines : {&quality.statement, &quality.warnings, &quality.unprofiled})
    options.notes.insert(options.notes.end(), lines->begin(), lines->end());
  return options;
}

// Points the samples of threads that differ only in their ids at one of them, so that they merge.
void fold_threads(Profile& profile) {
  // A title may hold a client's port or a query, which would each be a series.
  for (Process& process : profile.processes) process.title.clear();
  std::map<std::pair<std::string_view, std::string_view>, ThreadId> firsts;
  std::vector<ThreadId> folded;
  for (const Thread& thread : profile.threads) {
    const std::pair names(analysis::process_name(profile.processes[thread.process]),
                          analysis::thread_name(profile, thread));
    folded.push_back(firsts.emplace(names, folded.size()).first->second);
  }
  for (Sample& sample : profile.samples) sample.thread = folded[sample.thread];
}

// Pyroscope makes a series of each set of labels, and refuses the whole profile for one bad name.
void fold_labels(Profile& profile, size_t most_labels) {
  Interner<LabelSet> sets;
  std::vector<LabelSetId> folded;
  for (const LabelSet& labels : profile.label_sets) {
    std::map<std::string, std::string> renamed;
    for (const auto& [key, value] : labels) {
      if (renamed.size() == most_labels) break;
      std::string name = pushed_label_name(key);
      while (renamed.contains(name)) name += '_';
      renamed.emplace(name, value);
    }
    folded.push_back(renamed.empty() ? kNone : sets.id({renamed.begin(), renamed.end()}));
  }
  for (Sample& sample : profile.samples) {
    if (sample.labels != kNone) sample.labels = folded[sample.labels];
  }
  profile.label_sets = std::move(sets).values();
}

void fold_stacks(Profile& profile, uint32_t most_depth) {
  Interner<Function> functions;
  std::vector<FunctionId> folded_functions;
  for (const Function& function : profile.functions) folded_functions.push_back(functions.id(function));
  Interner<Location> locations;
  std::vector<LocationId> folded_locations;
  for (Location& location : profile.locations) {
    for (SourceFrame& frame : location.frames) frame.function = folded_functions[frame.function];
    folded_locations.push_back(locations.id({.module = location.module, .frames = location.frames}));
  }
  const LocationId truncated = locations.id({.frames = {{functions.id(marker_function(Marker::truncated))}}});

  StackTable stacks;
  std::vector<StackId> folded;  // kNone for a stack that is too deep, until a sample needs it
  std::vector<uint32_t> depths;
  for (const auto& [parent, location] : profile.stacks) {
    depths.push_back(parent == kNone ? 1 : depths[parent] + 1);
    const StackNode node{parent == kNone ? kNone : folded[parent], folded_locations[location]};
    folded.push_back(depths.back() > most_depth ? kNone : stacks.id(node));
  }
  const auto cut = [&](StackId stack) {
    std::vector<LocationId> inner;
    for (; inner.size() + 1 < most_depth; stack = profile.stacks[stack].parent)
      inner.push_back(folded_locations[profile.stacks[stack].location]);
    StackId kept = stacks.id({kNone, truncated});
    for (; !inner.empty(); inner.pop_back()) kept = stacks.id({kept, inner.back()});
    return kept;
  };
  for (Sample& sample : profile.samples) {
    if (folded[sample.stack] == kNone) folded[sample.stack] = cut(sample.stack);
    sample.stack = folded[sample.stack];
  }
  profile.functions = std::move(functions).values();
  profile.locations = std::move(locations).values();
  profile.stacks = stacks.values();
}

// Writes a segment's samples as profiles that each hold only the stacks and locations that they use.
class PartWriter {
 public:
  PartWriter(const Profile& segment, views::ExportOptions options, const PushLimits& limits)
      : segment_(segment), options_(std::move(options)), limits_(limits), part_(segment) {}

  // For a heap metric, the samples are its heap_columns().
  void write(const std::string& metric, std::vector<Sample> samples) {
    options_.selection.metric = metric;
    samples_ = std::move(samples);
    std::ranges::sort(samples_, {}, origin_of);
    starts_.clear();
    for (size_t index = 0; index < samples_.size(); ++index) {
      if (index == 0 || origin_of(samples_[index]) != origin_of(samples_[index - 1]))
        starts_.push_back(index);
    }
    const size_t origins = starts_.size();
    starts_.push_back(samples_.size());
    split(0, origins, (origins + limits_.samples - 1) / limits_.samples);
  }

  std::vector<std::string> take_parts() { return std::move(parts_); }

 private:
  // Samples of one origin become one of pprof's.
  static std::tuple<StackId, ThreadId, LabelSetId> origin_of(const Sample& sample) {
    return {sample.stack, sample.thread, sample.labels};
  }

  void split(size_t first, size_t origins, size_t pieces) {
    for (size_t piece = 0; piece < pieces; ++piece) {
      const size_t begin = first + origins * piece / pieces;
      const size_t end = first + origins * (piece + 1) / pieces;
      const std::string pprof =
          encode(std::span(samples_).subspan(starts_[begin], starts_[end] - starts_[begin]));
      const size_t needed = std::min(end - begin, (pprof.size() - 1) / limits_.uncompressed_bytes + 1);
      if (needed > 1) {
        split(begin, end - begin, needed);
      } else {
        parts_.push_back(gzipped(pprof));
        // A server takes two profiles of one series and one time for copies.
        part_.summary.start_unix_ns += kMillisecondNs;
      }
    }
  }

  std::string encode(std::span<const Sample> samples) {
    std::vector<bool> used(segment_.stacks.size());
    for (const Sample& sample : samples) {
      for (StackId stack = sample.stack; stack != kNone && !used[stack];
           stack = segment_.stacks[stack].parent)
        used[stack] = true;
    }
    std::vector<StackId> stack_ids(segment_.stacks.size());
    Interner<LocationId> locations;
    part_.stacks.clear();
    for (StackId stack = 0; stack < used.size(); ++stack) {
      if (!used[stack]) continue;
      const auto [parent, location] = segment_.stacks[stack];
      stack_ids[stack] = part_.stacks.size();
      part_.stacks.push_back({parent == kNone ? kNone : stack_ids[parent], locations.id(location)});
    }
    part_.locations.clear();
    for (const LocationId location : locations.values())
      part_.locations.push_back(segment_.locations[location]);
    part_.samples.assign(samples.begin(), samples.end());
    for (Sample& sample : part_.samples) sample.stack = stack_ids[sample.stack];
    StringOutput out;
    if (analysis::selects_heap(part_, options_.selection)) {
      views::write_heap_pprof(part_, part_.samples, options_, out);
    } else {
      views::write_pprof(part_, options_, out);
    }
    return out.text();
  }

  const Profile& segment_;
  views::ExportOptions options_;
  PushLimits limits_;
  Profile part_;
  std::vector<Sample> samples_;  // of one metric, by origin
  std::vector<size_t> starts_;   // of each origin among them, and then their end
  std::vector<std::string> parts_;
};

}  // namespace

std::optional<std::string> receive_segment(recording::SegmentStream& stream) {
  SegmentBuffer buffer;
  if (!stream.copy_next(buffer)) return std::nullopt;
  return std::move(buffer.file);
}

std::string scraped_pprof(Profile segment, const std::string& metric) {
  views::ExportOptions options = remote_export_options(segment);
  options.selection.metric = metric;
  analysis::narrow(segment, options.selection);
  fold_threads(segment);
  StringOutput out;
  views::write_pprof(segment, options, out);
  return gzipped(out.text());
}

std::string scraped_heap_pprof(Profile segment, const std::string& metric, LiveColumns live) {
  views::ExportOptions options = remote_export_options(segment);
  options.selection.metric = metric;
  segment.samples = views::heap_columns(segment, options.selection);
  if (live == LiveColumns::change) {
    for (Sample sample : views::heap_columns(segment, {.metric = metric, .to_ns = kRestatedNs})) {
      sample.value = -sample.value;
      if (sample.metric >= static_cast<MetricId>(views::HeapColumn::live_blocks))
        segment.samples.push_back(sample);
    }
  }
  fold_threads(segment);
  StringOutput out;
  views::write_heap_pprof(segment, segment.samples, options, out);
  return gzipped(out.text());
}

std::vector<std::string> pushed_pprofs(Profile segment, const PushLimits& limits) {
  if (segment.samples.empty() && segment.heap.empty()) return {};
  views::ExportOptions options = remote_export_options(segment);
  // The heap's columns are folded along with the samples.
  const std::optional<std::string> live = analysis::heap_metric_name(segment, HeapMeasure::live);
  const size_t stored = segment.samples.size();
  if (live) std::ranges::copy(views::heap_columns(segment, {*live}), std::back_inserter(segment.samples));
  segment.heap = {};
  fold_threads(segment);
  fold_labels(segment, limits.labels);
  fold_stacks(segment, limits.depth);
  const std::span folded = std::span(segment.samples).subspan(stored);
  std::vector<Sample> columns(folded.begin(), folded.end());
  segment.samples.resize(stored);

  PartWriter writer(segment, std::move(options), limits);
  for (const Metric& metric : segment.metrics) {
    if (metric.heap == HeapMeasure::none)
      writer.write(metric.name, analysis::select_samples(segment, {metric.name}));
  }
  if (live) writer.write(*live, std::move(columns));
  return writer.take_parts();
}

}  // namespace prof::remote
