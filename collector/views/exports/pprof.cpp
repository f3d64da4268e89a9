// The message perftools.profiles.Profile of pprof's profile.proto.
#include <algorithm>
#include <array>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "collector/analysis/function_index.h"
#include "collector/base/text.h"
#include "collector/views/export.h"
#include "collector/views/exports/limits.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

// clang-format off
namespace pprof {
namespace profile {
enum : uint8_t { sample_type = 1, sample, mapping, location, function, string_table, time_nanos = 9,
                 duration_nanos, period_type, period, comment, default_sample_type };
}
namespace value_type { enum : uint8_t { type = 1, unit }; }
namespace sample { enum : uint8_t { location_id = 1, value, label }; }
namespace label { enum : uint8_t { key = 1, str }; }
namespace mapping {
enum : uint8_t { id = 1, memory_limit = 3, filename = 5, build_id, has_functions, has_filenames,
                 has_line_numbers, has_inline_frames };
}
namespace location { enum : uint8_t { id = 1, mapping_id, address, line }; }
namespace line { enum : uint8_t { function_id = 1, line }; }
namespace function { enum : uint8_t { id = 1, name, system_name, filename, start_line }; }
}  // namespace pprof
// clang-format on

using protozero::pbf_writer;

using Origin = analysis::OriginSums::Origin;

// As in Go's heap profiles, in the order of HeapColumn.
constexpr std::array<std::pair<const char*, const char*>, 4> kHeapSampleTypes = {{{"alloc_objects", "count"},
                                                                                  {"alloc_space", "bytes"},
                                                                                  {"inuse_objects", "count"},
                                                                                  {"inuse_space", "bytes"}}};

struct HeapSum {
  Origin origin;
  std::array<int64_t, kHeapSampleTypes.size()> values{};
};

std::array<int64_t, 2> values_of(const analysis::OriginSums::Sum& sum) { return {sum.count, sum.value}; }
const auto& values_of(const HeapSum& sum) { return sum.values; }

HeapColumn default_column(HeapMeasure measure) {
  if (measure == HeapMeasure::allocations) return HeapColumn::allocated_blocks;
  return measure == HeapMeasure::allocated ? HeapColumn::allocated_bytes : HeapColumn::live_bytes;
}

// A table's ids are ours plus one, since pprof reserves 0.
class PprofWriter {
 public:
  PprofWriter(const Profile& profile, const ExportOptions& options, Output& out)
      : profile_(profile), options_(options), out_(out), functions_(profile, options.signatures) {}

  template <class Sum>
  void write(std::span<const Sum> sums) {
    string_id("");
    const Metric& metric = analysis::metric_named(profile_, options_.selection.metric);
    if constexpr (std::is_same_v<Sum, HeapSum>) {
      write_heap_types(metric);
    } else {
      write_types(metric);
    }
    write_header();
    write_samples(sums);
    write_mappings();
    for (LocationId id = 0; id < profile_.locations.size(); ++id) write_location(id);
    for (const std::string& text : strings_.values()) {
      emit([&](pbf_writer& top) { top.add_string(pprof::profile::string_table, text); });
    }
  }

 private:
  // Fields may come in any order, so each is sent on as soon as it is made.
  template <class Fill>
  void emit(Fill fill) {
    std::string bytes;
    pbf_writer top(bytes);
    fill(top);
    out_.write(bytes);
  }

  template <class Fill>
  void emit_message(uint32_t field, Fill fill) {
    emit([&](pbf_writer& top) {
      pbf_writer message(top, field);
      fill(message);
    });
  }

  // pprof prints strings to a terminal as they are.
  int64_t string_id(std::string_view text) { return strings_.id(terminal_text(text)); }

  void write_type(uint32_t field, std::string_view type, const char* unit) {
    emit_message(field, [&](pbf_writer& message) {
      message.add_int64(pprof::value_type::type, string_id(type));
      message.add_int64(pprof::value_type::unit, string_id(unit));
    });
  }

  void write_types(const Metric& metric) {
    write_type(pprof::profile::sample_type, "samples", "count");
    write_type(pprof::profile::sample_type, metric.name, style_of(metric.unit).name);
    write_type(pprof::profile::period_type, metric.name, style_of(metric.unit).name);
    if (metric.unit != Unit::nanoseconds) return;
    emit([&](pbf_writer& top) {
      top.add_int64(pprof::profile::period, 1'000'000'000 / std::max(profile_.summary.frequency_hz, 1U));
    });
  }

  void write_heap_types(const Metric& metric) {
    for (const auto& [type, unit] : kHeapSampleTypes) write_type(pprof::profile::sample_type, type, unit);
    write_type(pprof::profile::period_type, "space", "bytes");
    emit([&](pbf_writer& top) {
      top.add_int64(pprof::profile::period, profile_.summary.heap_interval);
      top.add_int64(pprof::profile::default_sample_type,
                    string_id(kHeapSampleTypes.at(static_cast<size_t>(default_column(metric.heap))).first));
    });
  }

  void write_header() {
    emit([&](pbf_writer& top) {
      const Summary& summary = profile_.summary;
      top.add_int64(pprof::profile::time_nanos, summary.start_unix_ns);
      top.add_int64(pprof::profile::duration_nanos, summary.duration_ns);
      for (const std::string& note : options_.notes) top.add_int64(pprof::profile::comment, string_id(note));
    });
  }

  // pprof drops a label whose value is empty.
  void add_label(pbf_writer& sample, std::string_view key, std::string_view value) {
    pbf_writer label(sample, pprof::sample::label);
    label.add_int64(pprof::label::key, string_id(key));
    label.add_int64(pprof::label::str, string_id(value.empty() ? "(empty)" : value));
  }

  void add_labels(pbf_writer& sample, const Thread& thread, LabelSetId labels) {
    const Process& process = profile_.processes[thread.process];
    std::map<std::string_view, std::string> ours = {
        {"process", std::string(analysis::process_name(process))},
        {"pid", std::to_string(process.pid)},
        {"thread", std::string(analysis::thread_name(profile_, thread))},
        {"tid", std::to_string(thread.tid)}};
    if (options_.ids && !process.title.empty()) ours.emplace("process_title", process.title);
    for (const auto& [key, value] : ours) {
      if (options_.ids || (key != "pid" && key != "tid")) add_label(sample, key, value);
    }
    if (labels == kNone) return;
    for (const auto& [key, value] : profile_.label_sets[labels]) {
      const bool reserved = key.empty() || ours.contains(key) || key.starts_with("pprof::");
      add_label(sample, reserved ? "label:" + key : key, value);
    }
  }

  template <class Sum>
  void write_samples(std::span<const Sum> sums) {
    std::vector<uint32_t> depths;
    depths.reserve(profile_.stacks.size());
    for (const StackNode& node : profile_.stacks)
      depths.push_back(node.parent == kNone ? 1 : depths[node.parent] + 1);
    uint64_t frames = 0;
    for (const auto& sum : sums) frames += depths[sum.origin.stack];
    check_spelled_out_frames(frames);

    std::vector<uint64_t> locations;
    std::map<LabelSetId, std::string> labels;  // encoded, for one thread
    ThreadId thread = kNone;
    std::string bytes;
    for (const Sum& sum : sums) {
      const Origin& origin = sum.origin;
      if (std::exchange(thread, origin.thread) != origin.thread) labels.clear();
      const auto [encoded, is_new] = labels.try_emplace(origin.labels);
      if (is_new) {
        pbf_writer sample(encoded->second);
        add_labels(sample, profile_.threads[thread], origin.labels);
      }
      const auto& values = values_of(sum);
      locations.clear();
      for (StackId stack = origin.stack; stack != kNone; stack = profile_.stacks[stack].parent) {
        locations.push_back(profile_.stacks[stack].location + 1);
      }
      bytes.clear();
      pbf_writer sample(bytes);
      sample.add_packed_uint64(pprof::sample::location_id, locations.begin(), locations.end());
      sample.add_packed_int64(pprof::sample::value, values.begin(), values.end());
      bytes += encoded->second;
      emit([&](pbf_writer& top) { top.add_message(pprof::profile::sample, bytes); });
    }
  }

  // Addresses are relative to their module, so each mapping starts at 0.
  void write_mappings() {
    std::vector<uint64_t> limits(profile_.modules.size(), 1);
    for (const Location& location : profile_.locations) {
      if (location.module != kNone)
        limits[location.module] = std::max(limits[location.module], location.address + 1);
    }
    // pprof takes the first mapping for the main program.
    for (const bool main_program : {true, false}) {
      for (ModuleId id = 0; id < profile_.modules.size(); ++id) {
        const bool is_main =
            !profile_.processes.empty() && profile_.modules[id].path == profile_.processes.front().path;
        if (is_main == main_program) write_mapping(id, limits[id]);
      }
    }
  }

  void write_mapping(ModuleId id, uint64_t limit) {
    const Module& module = profile_.modules[id];
    emit_message(pprof::profile::mapping, [&](pbf_writer& message) {
      namespace field = pprof::mapping;
      message.add_uint64(field::id, id + 1);
      message.add_uint64(field::memory_limit, limit);
      message.add_int64(field::filename, string_id(module.path));
      message.add_int64(field::build_id, string_id(module.build_id));
      message.add_bool(field::has_functions, true);  // or pprof opens the file to name addresses itself
      for (const auto flag : {field::has_filenames, field::has_line_numbers, field::has_inline_frames}) {
        message.add_bool(flag, module.has_lines || module.kind == ModuleKind::interpreted);
      }
    });
  }

  void write_location(LocationId id) {
    const Location& location = profile_.locations[id];
    emit_message(pprof::profile::location, [&](pbf_writer& message) {
      message.add_uint64(pprof::location::id, id + 1);
      if (location.module != kNone) message.add_uint64(pprof::location::mapping_id, location.module + 1);
      message.add_uint64(pprof::location::address, location.address);
      for (auto frame = location.frames.rbegin(); frame != location.frames.rend(); ++frame) {
        pbf_writer line(message, pprof::location::line);
        line.add_uint64(pprof::line::function_id, function_in_file(*frame) + 1);
        line.add_int64(pprof::line::line, frame->line);
      }
    });
  }

  // pprof keeps the file with the function, so a line of another file needs a function of its own.
  uint64_t function_in_file(const SourceFrame& frame) {
    const analysis::Key key = functions_.key(frame.function);
    const Function& function = *functions_[key].function;
    const std::string_view file = frame.file.empty() ? function.file : frame.file;
    const auto [id, is_new] = written_functions_.intern({key, file});
    if (is_new) write_function(id, function, file, file == function.file ? function.line : 0);
    return id;
  }

  void write_function(uint64_t id, const Function& function, std::string_view file, uint32_t line) {
    emit_message(pprof::profile::function, [&](pbf_writer& message) {
      message.add_uint64(pprof::function::id, id + 1);
      message.add_int64(pprof::function::name,
                        string_id(analysis::shown_name(function, options_.signatures)));
      // Were this equal to the name, pprof would strip the name's template arguments.
      message.add_int64(pprof::function::system_name,
                        string_id(options_.signatures ? "" : function.signature));
      message.add_int64(pprof::function::filename, string_id(file));
      message.add_int64(pprof::function::start_line, line);
    });
  }

  const Profile& profile_;
  const ExportOptions& options_;
  Output& out_;
  analysis::FunctionIndex functions_;
  Interner<std::string> strings_;
  Interner<std::pair<analysis::Key, std::string_view>> written_functions_;
};

}  // namespace

void write_pprof(const Profile& profile, const ExportOptions& options, Output& out) {
  analysis::OriginSums sums;
  sums.add(profile.samples);
  write_pprof_sums(profile, sums.take(), options, out);
}

void write_heap_pprof(const Profile& profile, std::span<const Sample> columns, const ExportOptions& options,
                      Output& out) {
  Interner<std::tuple<ThreadId, StackId, LabelSetId>> origins;
  std::vector<HeapSum> sums;
  for (const Sample& sample : columns) {
    const auto [id, is_new] = origins.intern({sample.thread, sample.stack, sample.labels});
    if (is_new) sums.push_back({{sample.thread, sample.stack, sample.labels}});
    sums[id].values.at(sample.metric) += sample.value;
  }
  std::erase_if(sums, [](const HeapSum& sum) { return sum.values == HeapSum().values; });
  std::ranges::sort(sums, {}, &HeapSum::origin);
  PprofWriter(profile, options, out).write<HeapSum>(sums);
}

void write_pprof_sums(const Profile& profile, std::span<const analysis::OriginSums::Sum> sums,
                      const ExportOptions& options, Output& out) {
  PprofWriter(profile, options, out).write(sums);
}

}  // namespace prof::views
