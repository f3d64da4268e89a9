// Writes what web/profile.js reads. The two list their columns in the same order.
#include <algorithm>
#include <array>
#include <tuple>

#include "collector/base/text.h"
#include "collector/views/heap_text.h"
#include "collector/views/page/assets.h"
#include "collector/views/page/columns.h"
#include "collector/views/page/document.h"
#include "collector/views/page/page.h"
#include "collector/views/page/page_assembly.h"
#include "collector/views/page/page_code.h"
#include "collector/views/page/page_commands.h"
#include "collector/views/page/page_heading.h"
#include "collector/views/page/page_locks.h"
#include "collector/views/page/page_memory.h"
#include "collector/views/page/page_tree.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

int64_t page_duration_ns(const Profile& profile) {
  int64_t end_ns = profile.summary.duration_ns;
  for (const Sample& sample : profile.samples) end_ns = std::max(end_ns, sample.time_ns);
  for (const Span& span : profile.spans) end_ns = std::max(end_ns, span.end_ns);
  return end_ns;
}

void write_page_metrics(JsonWriter& json, const Profile& profile, const std::string& opening) {
  constexpr std::array kMeasures = {"", "allocated", "allocations", "peak", "leaked", "live"};
  json.field("peakBias", kPeakBias)
      .field("openingMetric", terminal_text(opening))
      .key("metrics")
      .begin_array();
  for (const Metric& metric : profile.metrics) {
    json.begin_object().field("name", terminal_text(metric.name)).field("title", terminal_text(metric.title));
    json.field("unit", style_of(metric.unit).name).field("isInterval", metric.extent == Extent::interval);
    json.field("heap", kMeasures.at(static_cast<size_t>(metric.heap)));
    json.field("includes", static_cast<int32_t>(metric.includes)).end_object();
  }
  json.end_array();
}

// The samples must be in order of thread.
void write_page_threads(JsonWriter& json, const Profile& profile, const std::vector<bool>& idle) {
  json.key("threads").begin_array();
  size_t sample = 0;
  for (ThreadId id = 0; id < profile.threads.size(); ++id) {
    const Thread& thread = profile.threads[id];
    json.begin_object().field("process", thread.process).field("tid", thread.tid);
    json.field("name", terminal_text(analysis::thread_name(profile, thread))).field("idle", bool{idle[id]});
    json.field("startNs", thread.start_ns).field("endNs", thread.end_ns).field("firstSample", sample);
    while (sample < profile.samples.size() && profile.samples[sample].thread == id) ++sample;
    json.field("endSample", sample).end_object();
  }
  json.end_array();
}

void write_page_labels(JsonWriter& json, const Profile& profile) {
  Interner<std::string> labels;
  json.key("labelSets").begin_array();
  for (const LabelSet& set : profile.label_sets) {
    json.array(set, [&](const auto& label) { return labels.id(label.first + "=" + label.second); });
  }
  json.end_array().key("labels").array(labels.values(), terminal_text);
}

// The samples must be in order of thread, then time.
void write_sample_columns(ColumnWriter& columns, const std::vector<Sample>& samples, const PageTree& tree) {
  // Microseconds since the thread's previous sample.
  ThreadId thread = kNone;
  int64_t previous_us = 0;
  columns.amounts(samples, [&](const Sample& sample) {
    if (std::exchange(thread, sample.thread) != sample.thread) previous_us = 0;
    const int64_t time_us = std::max<int64_t>(0, sample.time_ns / 1000);
    return time_us - std::exchange(previous_us, time_us);
  });
  columns.amounts(samples, [](const Sample& sample) { return sample.value; });
  columns.indexes(samples, [&](const Sample& sample) { return tree.whole.node_of[sample.stack]; });
  columns.indexes(samples, [](const Sample& sample) { return sample.labels; });
  columns.indexes(samples, [](const Sample& sample) { return sample.state; });
  columns.indexes(samples, [](const Sample& sample) { return sample.metric; });
}

void write_page_spans(JsonWriter& json, ColumnWriter& columns, const std::vector<Span>& spans) {
  Interner<std::string> names;
  columns.indexes(spans, [](const Span& span) { return span.thread; });
  columns.indexes(spans, [&](const Span& span) { return names.id(span.name); });
  columns.amounts(spans, [](const Span& span) { return span.start_ns; });
  columns.amounts(spans, [](const Span& span) { return span.instant ? 0 : span.end_ns - span.start_ns; });
  columns.amounts(spans, [](const Span& span) { return span.instant ? 1 : 0; });
  json.key("spanNames").array(names.values(), terminal_text);
}

}  // namespace

std::string profile_page(Profile profile, const ExportOptions& options) {
  // The page can switch, so it needs the fold whichever way it opens.
  const analysis::InterpreterFold fold(profile, {});
  const bool opens_folded = analysis::InterpreterFold(profile, options.selection).is_active();
  const PageHeading heading = profile_heading(profile, options.selection, {});
  const PageHeading folded_heading =
      fold.is_active() ? profile_heading(profile, options.selection, fold) : PageHeading();
  const std::vector<bool> idle = analysis::idle_threads(profile);
  const PageMemory memory(profile, options.selection);
  const PageCommands commands(profile, options.selection);
  const PageAssembly assembly(profile, options);
  analysis::narrow(profile, options.selection, analysis::KeptMetrics::all);
  std::sort(profile.samples.begin(), profile.samples.end(), [](const Sample& a, const Sample& b) {
    return std::tie(a.thread, a.time_ns) < std::tie(b.thread, b.time_ns);
  });
  const size_t stored = profile.samples.size();
  std::ranges::copy(memory.stacks(), std::back_inserter(profile.samples));
  const PageTree tree(profile, options, fold);
  profile.samples.resize(stored);

  StringOutput text;
  JsonWriter json(text);
  ColumnWriter columns;
  json.begin_object();
  write_page_heading(json, heading);
  write_page_heading(json, folded_heading, "foldedHeading");
  json.field("opensFolded", opens_folded);
  json.field("durationNs", page_duration_ns(profile));
  write_page_metrics(json, profile, options.selection.metric);
  write_page_modules(json, columns, profile, tree);
  write_page_code(json, profile, tree, options);
  assembly.write(json, tree);
  commands.write(json);
  write_page_threads(json, profile, idle);
  write_page_labels(json, profile);
  write_tree_columns(columns, tree);
  write_sample_columns(columns, profile.samples, tree);
  write_page_spans(json, columns, profile.spans);
  write_page_locks(json, profile, tree, options.selection);
  memory.write(json, columns, tree);
  json.end_object();
  return page_document({"profile", kProfileScript, text.text(), columns.packed()});
}

}  // namespace prof::views
