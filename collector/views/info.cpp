#include "collector/views/info.h"

#include <fmt/chrono.h>
#include <sys/wait.h>

#include <array>
#include <map>
#include <set>

#include "collector/analysis/commands.h"
#include "collector/analysis/endings.h"
#include "collector/analysis/frames.h"
#include "collector/base/json_writer.h"
#include "collector/base/signal_names.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kMostInfoRows = 20;  // a build has thousands of processes; --json lists them all

// CPU time by row. A module has that of the stacks that end in it.
struct CpuUse {
  std::vector<int64_t> processes;
  std::vector<int64_t> threads;
  std::vector<int64_t> modules;
};

void add_cpu_use(const Profile& profile, std::span<const Sample> samples, CpuUse& use) {
  for (const Sample& sample : samples) {
    if (!on_cpu(sample.state)) continue;
    use.threads[sample.thread] += sample.value;
    use.processes[profile.threads[sample.thread].process] += sample.value;
    const ModuleId module = profile.locations[profile.stacks[sample.stack].location].module;
    if (module != kNone) use.modules[module] += sample.value;
  }
}

analysis::Quality assess_with_cpu_use(ProfileSource source, CpuUse& use) {
  const Profile& profile = source.profile();
  use = {std::vector<int64_t>(profile.processes.size()), std::vector<int64_t>(profile.threads.size()),
         std::vector<int64_t>(profile.modules.size())};
  return analysis::assess_quality(
      source, [&](std::span<const Sample> samples) { add_cpu_use(profile, samples, use); });
}

std::map<std::string_view, std::set<std::string_view>> label_values(const Profile& profile) {
  std::map<std::string_view, std::set<std::string_view>> values;
  for (const LabelSet& labels : profile.label_sets) {
    for (const auto& [key, value] : labels) values[key].insert(value);
  }
  return values;
}

std::string utc_text(int64_t unix_ns) {
  const std::time_t seconds = unix_ns / 1'000'000'000;
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return fmt::format("{:%FT%TZ}", utc);
}

const char* names_available(const Module& module) {
  if (module.kind == ModuleKind::interpreted) return "functions, lines";
  if (module.has_lines) return "symbols, lines";
  if (module.has_symbols) return "symbols";
  return module.kind == ModuleKind::elf ? "exported names only" : "no names";
}

void print_counts(Printer& printer, const char* heading, const std::map<std::string, uint64_t>& counts) {
  Table table{.heading = {{"Count"}, heading}};
  for (const auto& [name, count] : counts) {
    if (count > 0) table.rows.push_back({{format_count(count)}, name});
  }
  if (table.rows.empty()) return;
  printer.blank_line();
  printer.table(table);
}

// The rows with most CPU time, which becomes their first figure.
template <class MakeRow>
void print_busiest(Printer& printer, Table::Row heading, const std::vector<int64_t>& cpu_ns,
                   MakeRow make_row) {
  if (cpu_ns.empty()) return;
  std::multimap<int64_t, size_t, std::greater<>> ranked;
  for (size_t id = 0; id < cpu_ns.size(); ++id) ranked.emplace(cpu_ns[id], id);
  Table table{.heading = std::move(heading)};
  for (const auto& [ns, id] : ranked) {
    if (table.rows.size() == kMostInfoRows) break;
    Table::Row& row = table.rows.emplace_back(make_row(id));
    row.figures.insert(row.figures.begin(), format_duration(ns));
  }
  printer.blank_line();
  printer.table(table);
  if (ranked.size() > kMostInfoRows) {
    printer.paragraph(
        fmt::format("... and {} more (--json lists all)", format_count(ranked.size() - kMostInfoRows)));
  }
}

const char* ending_name(Ending ending) {
  constexpr std::array kNames = {"unknown", "exited", "replaced", "killed"};
  return kNames.at(static_cast<size_t>(ending));
}

std::string ending_note(const Process& process) {
  if (analysis::has_vanished(process)) return "killed, or skipped exit()";
  return analysis::has_failed(process) ? analysis::ending_text(process) : "";
}

void write_json_ending(JsonWriter& json, const Process& process) {
  const int signal = analysis::fatal_signal(process);
  json.field("ending", ending_name(process.ending)).field("crashed", analysis::has_crashed(process));
  if (process.wait_status && signal == 0) {
    json.field("exit_code", WEXITSTATUS(*process.wait_status));
  } else {
    json.key("exit_code").null();
  }
  if (signal != 0) {
    json.field("signal", signal_name(signal));
  } else {
    json.key("signal").null();
  }
}

void print_processes(Printer& printer, const Profile& profile, const CpuUse& use) {
  const bool has_memory = analysis::largest_process(profile) != nullptr;
  const std::vector<std::string> headings = {"Resident", "Faults", "Major"};
  const Table::Row heading{
      joined(joined({"CPU"}, has_memory ? headings : std::vector<std::string>()), {"Pid"}), "Process"};
  print_busiest(printer, heading, use.processes, [&](size_t id) {
    const Process& process = profile.processes[id];
    const auto [resident, minor, major] = process.memory;
    Table::Row row{.figures = std::vector<std::string>(has_memory ? headings.size() : 0),
                   .name = process.arguments.empty() ? process.path : shell_words(process.arguments),
                   .note = ending_note(process)};
    if (!process.title.empty()) row.name = process.title;
    if (has_memory && process.memory != MemoryUse()) {
      row.figures = {analysis::format_heap_value(Unit::bytes, static_cast<double>(resident)),
                     format_count(minor + major), format_count(major)};
    }
    row.figures.push_back(std::to_string(process.pid));
    return row;
  });
}

void write_json_memory(JsonWriter& json, const MemoryUse& memory) {
  for (const auto& [name, count] :
       {std::pair("peak_resident_bytes", memory.peak_resident_bytes),
        std::pair("minor_faults", memory.minor_faults), std::pair("major_faults", memory.major_faults)}) {
    if (memory == MemoryUse()) {
      json.key(name).null();
    } else {
      json.field(name, count);
    }
  }
}

void write_json_heap(JsonWriter& json, const Summary& summary, const analysis::HeapTotals& heap) {
  json.begin_object().field("interval_bytes", summary.heap_interval);
  json.field("samples", heap.samples).field("exact", heap.is_exact);
  for (const auto& [name, estimate] :
       {std::pair("peak", heap.peak), std::pair("allocated", heap.allocated),
        std::pair("allocations", heap.allocations), std::pair("leaked", heap.leaked),
        std::pair("still_live", heap.still_live)}) {
    json.key(name).begin_object().field("value", std::llround(estimate.value));
    json.field("standard_error", std::llround(estimate.standard_error())).end_object();
  }
  json.end_object();
}

void write_json_counts(JsonWriter& json, const char* name, const std::map<std::string, uint64_t>& counts) {
  json.key(name).begin_object();
  for (const auto& [cause, count] : counts) json.field(cause, count);
  json.end_object();
}

void write_json_lists(JsonWriter& json, const Profile& profile, const CpuUse& use) {
  const std::vector<std::string> labels = analysis::command_labels(profile);
  json.key("process_list").begin_array();
  for (size_t id = 0; id < profile.processes.size(); ++id) {
    const Process& process = profile.processes[id];
    json.begin_object()
        .field("pid", process.pid)
        .field("path", process.path)
        .field("title", process.title)
        .field("label", labels[id])
        .key("arguments")
        .array(process.arguments);
    write_json_ending(json, process);
    write_json_memory(json, process.memory);
    json.field("sampled_cpu_seconds", to_seconds(use.processes[id])).end_object();
  }
  json.end_array().key("thread_list").begin_array();
  for (size_t id = 0; id < profile.threads.size(); ++id) {
    const Thread& thread = profile.threads[id];
    json.begin_object().field("tid", thread.tid).field("pid", profile.processes[thread.process].pid);
    json.field("name", analysis::thread_name(profile, thread))
        .field("sampled_cpu_seconds", to_seconds(use.threads[id]))
        .end_object();
  }
  json.end_array().key("modules").begin_array();
  for (size_t id = 0; id < profile.modules.size(); ++id) {
    const Module& module = profile.modules[id];
    if (module.kind == ModuleKind::synthetic) continue;
    json.begin_object().field("path", module.path).field("build_id", module.build_id);
    json.field("has_symbols", module.has_symbols).field("has_lines", module.has_lines);
    json.field("holds_interpreter", module.holds_interpreter);
    json.field("sampled_cpu_seconds", to_seconds(use.modules[id])).end_object();
  }
  json.end_array().key("labels").begin_object();
  for (const auto& [key, values] : label_values(profile)) json.key(key).array(values);
  json.end_object();
}

}  // namespace

void print_info(ProfileSource source, Printer& printer, const std::string& path) {
  const Profile& profile = source.profile();
  const Summary& summary = profile.summary;
  CpuUse use;
  analysis::Quality quality = assess_with_cpu_use(source, use);
  quality.statement.push_back(fmt::format("Started {}; the collector used {} of CPU time",
                                          utc_text(summary.start_unix_ns),
                                          format_duration(summary.collector_cpu_ns)));
  print_quality(summary.command, quality, printer);
  for (const std::string& line : quality.minor_gaps) printer.paragraph(line, "note:");
  if (quality.heap) {
    const analysis::InterpreterFold fold(profile, {});
    print_holders(profile, {}, analysis::FunctionIndex(profile, false, analysis::Selection{}), fold, printer);
    printer.blank_line();
    printer.paragraph(more_on_heap(path), "More:");
  }

  print_counts(printer, "Lost samples, by cause", summary.lost);
  print_counts(printer, "Truncated stacks, by cause", summary.truncated);
  print_counts(printer, "Other events", summary.counters);
  std::map<std::string, uint64_t> label_counts;
  for (const auto& [key, values] : label_values(profile)) label_counts.emplace(key, values.size());
  print_counts(printer, "Label values, by key", label_counts);

  print_processes(printer, profile, use);
  const std::vector<std::string> labels = analysis::command_labels(profile);
  print_busiest(printer, {{"CPU", "Tid"}, "Thread", "Program"}, use.threads, [&](size_t id) -> Table::Row {
    const Thread& thread = profile.threads[id];
    return {{std::to_string(thread.tid)},
            std::string(analysis::thread_name(profile, thread)),
            labels[thread.process]};
  });
  print_busiest(printer, {{"Self"}, "Module", "Names"}, use.modules, [&](size_t id) -> Table::Row {
    return {{}, profile.modules[id].path, names_available(profile.modules[id])};
  });
}

void write_info_json(ProfileSource source, Output& out) {
  const Profile& profile = source.profile();
  const Summary& summary = profile.summary;
  CpuUse use;
  const analysis::Quality quality = assess_with_cpu_use(source, use);
  JsonWriter json(out, JsonWriter::Layout::indented);
  json.begin_object().key("alerts").array(quality.alerts).key("command").array(summary.command);
  json.field("started", utc_text(summary.start_unix_ns))
      .field("duration_seconds", to_seconds(summary.duration_ns))
      .field("finished", summary.finished)
      .field("growing", summary.growing)
      .field("runs", summary.runs)
      .field("clock", summary.clock)
      .field("frequency_hz", summary.frequency_hz)
      .field("rate_hz", quality.rate_hz)
      .field("samples", quality.samples)
      .field("lost_samples", quality.lost_samples)
      .field("cpu_seconds", to_seconds(quality.cpu_ns))
      .field("sampled_cpu_seconds", to_seconds(quality.sampled_cpu_ns))
      .field("kernel_seconds", to_seconds(quality.kernel_ns))
      .field("wall", summary.wall)
      .field("wait_samples", quality.wait_samples)
      .field("waiting_seconds", to_seconds(quality.waiting_ns))
      .field("runnable_seconds", to_seconds(quality.runnable_ns))
      .field("complete_stacks", quality.complete_stacks)
      .field("stacks_with_gap", quality.stacks_with_gap)
      .field("stacks_with_unread_frames", quality.stacks_with_unread_frames)
      .field("named_frames", quality.named_frames)
      .field("processes", quality.processes)
      .field("threads", quality.threads)
      .field("spans", profile.spans.size())
      .field("collector_cpu_seconds", to_seconds(summary.collector_cpu_ns));
  const Process* largest = analysis::largest_process(profile);
  write_json_memory(json, largest != nullptr ? largest->memory : MemoryUse());
  if (quality.heap) write_json_heap(json.key("heap"), summary, *quality.heap);
  json.key("metrics").array(profile.metrics, [](const Metric& metric) { return metric.name; });
  json.key("unprofiled").begin_array();
  for (const Unprofiled& program : summary.unprofiled) {
    json.begin_object()
        .field("path", program.path)
        .field("reason", program.reason)
        .field("count", program.count)
        .end_object();
  }
  json.end_array().key("unsampled").begin_array();
  for (const Unsampled& gap : summary.unsampled) {
    json.begin_object().field("cause", gap.cause).field("program", gap.program).field("thread", gap.thread);
    json.field("tid", gap.tid)
        .field("threads", gap.threads)
        .field("cpu_seconds", to_seconds(gap.cpu_ns))
        .end_object();
  }
  json.end_array();
  write_json_counts(json, "lost", summary.lost);
  write_json_counts(json, "truncated", summary.truncated);
  write_json_counts(json, "counters", summary.counters);
  json.key("warnings").array(quality.warnings).key("hints").array(quality.hints);
  write_json_lists(json, profile, use);
  json.end_object();
  out.write("\n");
}

}  // namespace prof::views
