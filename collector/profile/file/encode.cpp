#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>

#include "collector/base/interner.h"
#include "collector/profile/file/chunk.h"
#include "collector/profile/file/schema.h"

namespace prof {
namespace {

using schema::to_reference;

int64_t rounded_microseconds(int64_t ns) {
  ns = std::clamp(ns, -schema::kLongestNs / 2, schema::kLongestNs / 2);
  return (ns + (ns < 0 ? -500 : 500)) / 1000;
}

// A protobuf message that leaves out zeros and empty strings, but never an entry of a repeated field.
class MessageEncoder {
 public:
  MessageEncoder& number(uint32_t field, uint64_t value) {
    if (value != 0) protozero::pbf_writer(bytes_).add_uint64(field, value);
    return *this;
  }
  MessageEncoder& flag(uint32_t field, bool value) { return number(field, value ? 1 : 0); }
  MessageEncoder& time(uint32_t field, int64_t ns) {
    return number(field, protozero::encode_zigzag64(rounded_microseconds(ns)));
  }
  MessageEncoder& text(uint32_t field, const std::string& value) {
    return value.empty() ? *this : entry(field, value);
  }
  MessageEncoder& entry(uint32_t field, const std::string& value) {
    protozero::pbf_writer(bytes_).add_bytes(field, value);
    return *this;
  }
  MessageEncoder& entry(uint32_t field, const MessageEncoder& message) {
    return entry(field, message.bytes_);
  }
  MessageEncoder& entries(uint32_t field, const std::vector<std::string>& values) {
    for (const std::string& value : values) entry(field, value);
    return *this;
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// A packed repeated field.
struct ColumnEncoder {
  std::string bytes;
  uint64_t previous = 0;

  void add(uint64_t value) { protozero::add_varint_to_buffer(&bytes, value); }
  void add_change(uint64_t value) {
    add(protozero::encode_zigzag64(static_cast<int64_t>(value - std::exchange(previous, value))));
  }
};

MessageEncoder encode_summary(const Summary& summary) {
  namespace field = schema::summary;
  MessageEncoder message;
  message.text(field::clock, summary.clock)
      .number(field::frequency_hz, summary.frequency_hz)
      .flag(field::wall, summary.wall)
      .number(field::start_unix_ns, std::max<int64_t>(summary.start_unix_ns, 0))
      .time(field::duration_us, summary.duration_ns)
      .time(field::cpu_us, summary.cpu_ns)
      .time(field::collector_cpu_us, summary.collector_cpu_ns)
      .entries(field::warning, summary.warnings)
      .number(field::runs, summary.runs);
  const auto add_counts = [&](uint32_t number, const std::map<std::string, uint64_t>& counts) {
    for (const auto& [name, count] : counts) {
      message.entry(number,
                    MessageEncoder().text(schema::count::name, name).number(schema::count::value, count));
    }
  };
  add_counts(field::lost, summary.lost);
  add_counts(field::truncated, summary.truncated);
  add_counts(field::counter, summary.counters);
  for (const Unprofiled& program : summary.unprofiled) {
    message.entry(field::unprofiled, MessageEncoder()
                                         .text(schema::unprofiled::path, program.path)
                                         .text(schema::unprofiled::reason, program.reason)
                                         .number(schema::unprofiled::count, program.count));
  }
  for (const Unsampled& gap : summary.unsampled) {
    message.entry(field::unsampled, MessageEncoder()
                                        .text(schema::unsampled::cause, gap.cause)
                                        .text(schema::unsampled::program, gap.program)
                                        .text(schema::unsampled::thread, gap.thread)
                                        .number(schema::unsampled::tid, static_cast<uint32_t>(gap.tid))
                                        .number(schema::unsampled::threads, gap.threads)
                                        .time(schema::unsampled::cpu_us, gap.cpu_ns));
  }
  return message;
}

void encode_row(MessageEncoder& message, const Metric& metric) {
  namespace field = schema::metric;
  message.text(field::name, metric.name)
      .text(field::title, metric.title)
      .number(field::unit, static_cast<uint64_t>(metric.unit))
      .number(field::extent, static_cast<uint64_t>(metric.extent))
      .number(field::includes, to_reference(metric.includes));
}

void encode_row(MessageEncoder& message, const Module& module) {
  namespace field = schema::module;
  message.text(field::path, module.path)
      .text(field::build_id, module.build_id)
      .number(field::kind, static_cast<uint64_t>(module.kind))
      .flag(field::has_symbols, module.has_symbols)
      .flag(field::has_lines, module.has_lines)
      .number(field::machine, module.machine);
}

void encode_row(MessageEncoder& message, const Function& function) {
  namespace field = schema::function;
  message.text(field::name, function.name)
      .text(field::signature, function.signature)
      .text(field::file, function.file)
      .number(field::line, function.line)
      .number(field::module, to_reference(function.module))
      .flag(field::unnamed, !function.named)
      .number(field::kind, static_cast<uint64_t>(function.kind))
      .number(field::marker, static_cast<uint64_t>(function.marker))
      .number(field::start, function.start)
      .number(field::size, function.size)
      .text(field::unit, function.unit);
}

void encode_row(MessageEncoder& message, const Process& process) {
  namespace field = schema::process;
  message.number(field::pid, static_cast<uint32_t>(process.pid))
      .number(field::parent, to_reference(process.parent))
      .text(field::path, process.path)
      .entries(field::argument, process.arguments)
      .time(field::start_us, process.start_ns)
      .time(field::end_us, process.end_ns);
}

void encode_row(MessageEncoder& message, const Thread& thread) {
  namespace field = schema::thread;
  message.number(field::process, to_reference(thread.process))
      .number(field::tid, static_cast<uint32_t>(thread.tid))
      .text(field::name, thread.name)
      .time(field::start_us, thread.start_ns)
      .time(field::end_us, thread.end_ns);
}

void encode_row(MessageEncoder& message, const LabelSet& labels) {
  for (const auto& [key, value] : labels) {
    message.entry(schema::label_set::label,
                  MessageEncoder().text(schema::label::key, key).text(schema::label::value, value));
  }
}

template <class Row>
void encode_rows(MessageEncoder& chunk, uint32_t field, const Definitions<Row>& rows) {
  for (const auto& [id, row] : rows) {
    MessageEncoder message;
    encode_row(message.number(schema::kRowId, id), row);
    chunk.entry(field, message);
  }
}

void encode_rows(MessageEncoder& chunk, uint32_t chunk_field, const Definitions<Location>& locations) {
  namespace field = schema::locations;
  MessageEncoder message;
  std::map<uint32_t, ColumnEncoder> columns;
  Interner<std::string_view> files;
  for (const auto& [id, location] : locations) {
    columns[field::id].add_change(id);
    columns[field::module].add(to_reference(location.module));
    columns[field::address].add_change(location.address);
    columns[field::frame_count].add(location.frames.size());
    for (const SourceFrame& frame : location.frames) {
      const auto [file, is_new] = files.intern(frame.file);
      if (is_new) message.entry(field::files, frame.file);
      columns[field::function].add(to_reference(frame.function));
      columns[field::line].add(frame.line);
      columns[field::file].add(file);
    }
  }
  for (const auto& [number, column] : columns) message.text(number, column.bytes);
  if (!locations.empty()) chunk.entry(chunk_field, message);
}

MessageEncoder encode_stacks(StackId first, const std::vector<StackNode>& stacks) {
  ColumnEncoder parents;
  ColumnEncoder locations;
  StackId id = first;
  for (const StackNode& node : stacks) {
    parents.add(node.parent == kNone ? 0 : id - node.parent);
    locations.add_change(to_reference(node.location));
    ++id;
  }
  MessageEncoder message;
  message.number(schema::stacks::first_id, first)
      .text(schema::stacks::parent_distance, parents.bytes)
      .text(schema::stacks::location, locations.bytes);
  return message;
}

MessageEncoder encode_samples(const std::vector<Sample>& samples) {
  namespace field = schema::samples;
  MessageEncoder message;
  const auto add_column = [&](uint32_t number, auto add) {
    ColumnEncoder column;
    for (const Sample& sample : samples) add(column, sample);
    message.text(number, column.bytes);
  };
  using C = ColumnEncoder;
  add_column(field::time_us, [](C& c, const Sample& s) { c.add_change(rounded_microseconds(s.time_ns)); });
  // Fractions are carried on, so that rounding takes no total past the time used.
  std::array<int64_t, 2> carried_ns{};
  add_column(field::value, [&](C& c, const Sample& s) {
    const int64_t value = std::clamp<int64_t>(s.value, 0, schema::kLongestNs);
    if (s.state == SampleState::none) return c.add(value);
    int64_t& carried = carried_ns[on_cpu(s.state) ? 1 : 0];
    carried += value;
    c.add(std::exchange(carried, carried % 1000) / 1000);
  });
  add_column(field::thread, [](C& c, const Sample& s) { c.add_change(to_reference(s.thread)); });
  add_column(field::stack, [](C& c, const Sample& s) { c.add_change(to_reference(s.stack)); });
  add_column(field::labels, [](C& c, const Sample& s) { c.add(to_reference(s.labels)); });
  add_column(field::state, [](C& c, const Sample& s) { c.add(static_cast<uint64_t>(s.state)); });
  add_column(field::metric, [](C& c, const Sample& s) { c.add(s.metric); });
  return message;
}

}  // namespace

std::string encode_chunk(const Chunk& chunk) {
  namespace field = schema::chunk;
  MessageEncoder message;
  if (chunk.summary) message.entry(field::summary, encode_summary(*chunk.summary));
  if (chunk.command)
    message.entry(field::command, MessageEncoder().entries(schema::command::word, *chunk.command));
  for_each_table([&](uint32_t number, const auto& rows) { encode_rows(message, number, rows); }, chunk);
  for (const Span& span : chunk.spans) {
    message.entry(field::span, MessageEncoder()
                                   .number(schema::span::thread, to_reference(span.thread))
                                   .text(schema::span::name, span.name)
                                   .time(schema::span::start_us, span.start_ns)
                                   .time(schema::span::end_us, span.end_ns)
                                   .flag(schema::span::instant, span.instant));
  }
  if (!chunk.stacks.empty()) message.entry(field::stacks, encode_stacks(chunk.first_stack, chunk.stacks));
  if (!chunk.samples.empty()) message.entry(field::samples, encode_samples(chunk.samples));
  return message.flag(field::finished, chunk.finished).take();
}

}  // namespace prof
