// Writes what web/profile.js reads. The two list their columns in the same order.
#include <algorithm>
#include <array>
#include <tuple>

#include "collector/analysis/growth.h"
#include "collector/analysis/quality.h"
#include "collector/analysis/scripts.h"
#include "collector/base/text.h"
#include "collector/views/heap_text.h"
#include "collector/views/page/assets.h"
#include "collector/views/page/columns.h"
#include "collector/views/page/document.h"
#include "collector/views/page/page.h"
#include "collector/views/page/page_memory.h"
#include "collector/views/page/page_tree.h"
#include "collector/views/page/source_excerpts.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

// The fastest few, as `report --growth` finds them.
std::vector<std::string> growth_lines(const Profile& profile, const analysis::Selection& selection,
                                      const analysis::InterpreterFold& fold) {
  constexpr size_t kMostPaths = 3;
  constexpr size_t kMostFrames = 3;
  if (profile.heap.empty()) return {};
  const analysis::FunctionIndex functions(profile, false);
  const analysis::HeapGrowth growth = analysis::find_growth(profile, selection, functions, fold);
  const RateUnit unit = rate_unit_for(growth.stretch);
  std::vector<std::string> lines;
  for (const analysis::GrowingPath& path :
       std::span(growth.paths).first(std::min(growth.paths.size(), kMostPaths))) {
    lines.push_back(fmt::format(
        "the heap keeps growing by {} {} in {}",
        analysis::format_estimate(Unit::bytes, unit.of(path.bytes_per_second)), unit.phrase,
        path_text(functions, std::span(path.frames).first(std::min(path.frames.size(), kMostFrames)))));
  }
  return lines;
}

PageHeading profile_heading(const Profile& profile, const analysis::Selection& selection,
                            const analysis::InterpreterFold& fold) {
  const analysis::Quality quality = analysis::assess_quality(profile, {}, fold);
  PageHeading heading{shell_words(profile.summary.command), quality.statement, quality.warnings};
  if (heading.title.empty()) {
    heading.title = profile.processes.empty() ? "profile" : shell_words(profile.processes[0].arguments);
  }
  if (selection.filters()) {
    heading.warnings.emplace_back("This page was exported with filters, and holds part of the recording.");
  }
  heading.warnings.insert(heading.warnings.end(), quality.unprofiled.begin(), quality.unprofiled.end());
  std::ranges::copy(growth_lines(profile, selection, fold), std::back_inserter(heading.warnings));
  heading.hints = quality.hints;
  return heading;
}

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

// The page colours functions by their module, so the scripts that are not the user's get one of their own.
void write_page_modules(JsonWriter& json, ColumnWriter& columns, const Profile& profile,
                        const PageTree& tree) {
  Interner<std::pair<ModuleId, bool>> modules;
  columns.indexes(tree.used_functions.values(), [&](analysis::Key key) {
    const Function& function = *tree.functions[key].function;
    const bool is_library = analysis::is_script(function) &&
                            analysis::owner_of_script(function.file) != analysis::ScriptOwner::user;
    return function.module == kNone ? kNone : modules.id({function.module, is_library});
  });
  json.key("modules").begin_array();
  for (const auto& [id, is_library] : modules.values()) {
    json.begin_object().field("path",
                              terminal_text(profile.modules[id].path) + (is_library ? " libraries" : ""));
    json.field("synthetic", profile.modules[id].kind == ModuleKind::synthetic).end_object();
  }
  json.end_array();
}

void write_page_code(JsonWriter& json, const Profile& profile, const PageTree& tree,
                     const ExportOptions& options) {
  const std::vector<analysis::Key>& keys = tree.used_functions.values();
  json.key("functionNames").array(keys, [&](analysis::Key key) {
    return terminal_text(tree.functions[key].name);
  });
  json.key("functionQualifiers").array(keys, [&](analysis::Key key) {
    return terminal_text(tree.functions[key].qualifier);
  });
  json.key("functionPlaces").array(keys, [&](analysis::Key key) {
    return terminal_text(tree.functions[key].place);
  });

  const auto excerpts = options.embed_source ? source_excerpts(tree, options.source_dirs)
                                             : std::vector<SourceExcerpt>(tree.files.size());
  json.field("hasSource", options.embed_source).key("files").begin_array();
  for (size_t file = 0; file < tree.files.size(); ++file) {
    json.begin_object().field("path", terminal_text(tree.files[file]));
    json.field("isFile", analysis::is_file_name(tree.files[file]));
    json.field("isNewer", excerpts[file].modified_unix_ns > profile.summary.start_unix_ns)
        .key("lines")
        .begin_object();
    for (const auto& [line, text] : excerpts[file].lines) json.field(std::to_string(line), text);
    json.end_object().end_object();
  }
  json.end_array();
}

// The samples must be in order of thread.
void write_page_threads(JsonWriter& json, const Profile& profile, const std::vector<bool>& idle) {
  json.key("processes").begin_array();
  for (const Process& process : profile.processes) {
    json.begin_object()
        .field("pid", process.pid)
        .field("name", terminal_text(analysis::process_title(process)));
    json.field("command", terminal_text(shell_words(process.arguments))).end_object();
  }
  json.end_array().key("threads").begin_array();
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

void write_tree_columns(ColumnWriter& columns, const PageTree& tree) {
  const std::vector<analysis::Key>& keys = tree.used_functions.values();
  columns.amounts(keys, [&](analysis::Key key) {
    const Marker marker = tree.functions[key].function->marker;
    return marker == Marker::truncated || marker == Marker::gap || marker == Marker::unread ? 1 : 0;
  });
  const std::vector<PageTree::Place>& places = tree.places.values();
  columns.indexes(places, [](const auto& place) { return place.function; });
  columns.amounts(places, [](const auto& place) { return place.inlined ? 1 : 0; });
  columns.indexes(places, [](const auto& place) { return place.file; });
  columns.amounts(places, [](const auto& place) { return place.line; });
  for (const PageTree::Paths* paths : {&tree.whole, &tree.folded}) {
    // The distance to the parent, which is mostly 1. So is the root's, as kNone wraps.
    uint32_t index = 0;
    columns.indexes(paths->nodes, [&](const auto& node) { return index++ - node.parent; });
    columns.indexes(paths->nodes, [](const auto& node) { return node.key; });
  }
  columns.indexes(tree.folded_nodes, std::identity());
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
  analysis::narrow(profile, options.selection, analysis::KeptMetrics::all);
  std::sort(profile.samples.begin(), profile.samples.end(), [](const Sample& a, const Sample& b) {
    return std::tie(a.thread, a.time_ns) < std::tie(b.thread, b.time_ns);
  });
  const size_t stored = profile.samples.size();
  std::ranges::copy(memory.stacks(), std::back_inserter(profile.samples));
  const PageTree tree(profile, options.signatures, fold);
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
  write_page_threads(json, profile, idle);
  write_page_labels(json, profile);
  write_tree_columns(columns, tree);
  write_sample_columns(columns, profile.samples, tree);
  write_page_spans(json, columns, profile.spans);
  memory.write(json, columns, tree);
  json.end_object();
  return page_document({"profile", kProfileScript, text.text(), columns.packed()});
}

}  // namespace prof::views
