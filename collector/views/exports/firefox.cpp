// The Firefox Profiler's "processed" format at version 55, which later viewers upgrade as they load it.
#include <algorithm>
#include <array>
#include <map>

#include "collector/analysis/commands.h"
#include "collector/analysis/scripts.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/export.h"
#include "collector/views/exports/firefox_tables.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

constexpr int kFirefoxProcessedVersion = 55;
constexpr int kFirefoxGeckoVersion = 31;

// In the order of firefox_category().
constexpr std::string_view kFirefoxCategories =
    R"([{"name":"Other","color":"grey","subcategories":["Other"]},)"
    R"({"name":"Native","color":"yellow","subcategories":["Other"]},)"
    R"({"name":"JIT","color":"green","subcategories":["Other"]},)"
    R"({"name":"Off CPU","color":"lightblue","subcategories":["Other"]},)"
    R"({"name":"Script","color":"blue","subcategories":["Other"]}])";

constexpr std::string_view kFirefoxMarkerSchema =
    R"([{"name":"Span","display":["marker-chart","marker-table","timeline-overview"],"fields":[]}])";

struct FirefoxTrack {
  std::vector<const Sample*> samples;
  std::vector<const Span*> spans;
  std::string pid;
  std::string tid;
  bool is_main = false;
};

// An id that returns, after exec or by reuse, becomes "7.1", or the viewer would merge the two.
std::string distinct_task_id(std::map<int32_t, int>& uses, int32_t id) {
  const int earlier = uses[id]++;
  return earlier == 0 ? std::to_string(id) : fmt::format("{}.{}", id, earlier);
}

std::map<ThreadId, FirefoxTrack> firefox_tracks(const Profile& profile) {
  std::map<ThreadId, FirefoxTrack> tracks;
  for (const Sample& sample : profile.samples) tracks[sample.thread].samples.push_back(&sample);
  for (const Span& span : profile.spans) tracks[span.thread].spans.push_back(&span);

  std::map<int32_t, int> pid_uses;
  std::map<int32_t, int> tid_uses;
  std::map<ProcessId, FirefoxTrack*> main_tracks;
  for (auto& [id, track] : tracks) {
    const Thread& thread = profile.threads[id];
    const int32_t pid = profile.processes[thread.process].pid;
    const auto [main_track, is_first] = main_tracks.try_emplace(thread.process, &track);
    track.pid = is_first ? distinct_task_id(pid_uses, pid) : main_track->second->pid;
    track.tid = distinct_task_id(tid_uses, thread.tid);
    if (thread.tid == pid) main_track->second = &track;
  }
  for (const auto& [process, track] : main_tracks) track->is_main = true;
  return tracks;
}

// The build id as a GUID, whose first three groups are little-endian, and then an age of 0.
std::string breakpad_id(std::string build_id) {
  if (build_id.empty()) return "";
  constexpr std::array<size_t, 16> kByteOrder = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
  build_id.resize(2 * kByteOrder.size(), '0');
  std::string id;
  for (const size_t byte : kByteOrder) id += build_id.substr(2 * byte, 2);
  for (char& digit : id) digit = digit >= 'a' && digit <= 'f' ? static_cast<char>(digit - 'a' + 'A') : digit;
  return id + "0";
}

void write_firefox_meta(JsonWriter& json, const Profile& profile) {
  const Summary& summary = profile.summary;
  json.key("meta").begin_object();
  json.field("preprocessedProfileVersion", kFirefoxProcessedVersion)
      .field("version", kFirefoxGeckoVersion)
      .field("product", summary.command.empty() ? "prof" : base_name(summary.command.front()))
      .field("arguments", shell_words(summary.command))
      .field("interval", 1000.0 / std::max(summary.frequency_hz, 1U))
      .field("startTime", to_milliseconds(summary.start_unix_ns))
      .field("processType", 0)
      .field("stackwalk", 1)
      .field("symbolicated", true)  // or the viewer sends addresses to a symbol server
      .field("usesOnlyOneStackType", !analysis::has_scripts(profile))
      .field("sourceCodeIsNotOnSearchfox", true);
  json.key("sampleUnits").raw(R"({"time":"ms","eventDelay":"ms","threadCPUDelta":"ns"})");
  json.key("categories").raw(kFirefoxCategories).key("markerSchema").raw(kFirefoxMarkerSchema).end_object();
}

void write_firefox_samples(JsonWriter& json, const std::vector<const Sample*>& samples,
                           const std::vector<uint32_t>& stack_rows, Unit unit) {
  json.key("samples")
      .begin_object()
      .field("length", samples.size())
      .field("weightType", style_of(unit).firefox_weight_type);
  json.key("stack").array(stack_rows);
  json.key("time").array(samples, [](const Sample* sample) { return to_milliseconds(sample->time_ns); });
  json.key("weight").array(samples, [&](const Sample* sample) {
    return unit == Unit::nanoseconds ? to_milliseconds(sample->value) : static_cast<double>(sample->value);
  });
  json.key("threadCPUDelta").array(samples, [](const Sample* sample) {
    return on_cpu(sample->state) ? sample->value : 0;
  });
  json.end_object();
}

void write_firefox_markers(JsonWriter& json, const std::vector<const Span*>& spans,
                           Interner<std::string_view>& strings) {
  json.key("markers").begin_object().field("length", spans.size());
  json.key("name").array(spans, [&](const Span* span) { return strings.id(span->name); });
  json.key("startTime").array(spans, [](const Span* span) { return to_milliseconds(span->start_ns); });
  json.key("endTime").begin_array();
  for (const Span* span : spans) {
    if (span->instant) {
      json.null();
    } else {
      json.value(to_milliseconds(span->end_ns));
    }
  }
  json.end_array().key("phase").array(spans, [](const Span* span) { return span->instant ? 0 : 1; });
  write_constant_column(json, "category", spans.size(), "0");
  write_constant_column(json, "data", spans.size(), R"({"type":"Span"})");
  json.end_object();
}

void write_firefox_lifetime(JsonWriter& json, const char* start_name, int64_t start_ns, const char* end_name,
                            int64_t end_ns) {
  json.field(start_name, to_milliseconds(start_ns)).key(end_name);
  if (end_ns > start_ns) {
    json.value(to_milliseconds(end_ns));
  } else {
    json.null();
  }
}

void write_firefox_thread(JsonWriter& json, const Thread& thread, const FirefoxTrack& track,
                          const FirefoxStacks& stacks, std::string_view command, Unit unit) {
  const Profile& profile = stacks.profile;
  const Process& process = profile.processes[thread.process];
  json.begin_object().field("name", analysis::thread_name(profile, thread)).field("processName", command);
  json.field("pid", track.pid).field("tid", track.tid).field("isMainThread", track.is_main);
  json.field("processType", "default").key("pausedRanges").raw("[]");
  write_firefox_lifetime(json, "processStartupTime", process.start_ns, "processShutdownTime", process.end_ns);
  write_firefox_lifetime(json, "registerTime", thread.start_ns, "unregisterTime", thread.end_ns);
  Interner<std::string_view> strings;
  write_firefox_samples(json, track.samples, write_firefox_tables(json, stacks, track.samples, strings),
                        unit);
  write_firefox_markers(json, track.spans, strings);
  json.key("stringArray").array(strings.values()).end_object();
}

}  // namespace

void write_firefox(const Profile& profile, const ExportOptions& options, Output& out) {
  JsonWriter json(out);
  json.begin_object();
  write_firefox_meta(json, profile);
  json.key("libs").begin_array();
  for (const Module& module : profile.modules) {
    json.begin_object().field("name", base_name(module.path)).field("path", module.path);
    json.field("debugName", base_name(module.path)).field("debugPath", module.path).field("arch", "");
    json.field("breakpadId", breakpad_id(module.build_id)).field("codeId", module.build_id).end_object();
  }
  json.end_array().key("threads").begin_array();
  const FirefoxStacks stacks(profile, options.signatures);
  const std::vector<std::string> commands = analysis::command_labels(profile);
  for (const auto& [id, track] : firefox_tracks(profile)) {
    write_firefox_thread(json, profile.threads[id], track, stacks, commands[profile.threads[id].process],
                         analysis::metric_named(profile, options.selection.metric).unit);
  }
  json.end_array().end_object();
  out.write("\n");
}

}  // namespace prof::views
