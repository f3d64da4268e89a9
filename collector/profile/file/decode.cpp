#include <algorithm>
#include <protozero/varint.hpp>

#include "collector/profile/file/chunk.h"
#include "collector/profile/file/message.h"
#include "collector/profile/file/schema.h"

namespace prof {
namespace {

uint32_t referenced_id(uint64_t reference) { return schema::from_reference(checked_uint32(reference)); }

int64_t checked_nanoseconds(uint64_t twos_complement_us) {
  const auto us = static_cast<int64_t>(twos_complement_us);
  if (us > schema::kLongestNs / 1000 || us < -schema::kLongestNs / 1000)
    throw Error("a time is out of range");
  return us * 1000;
}

int64_t time_field(const Message& message, uint32_t field) {
  return checked_nanoseconds(protozero::decode_zigzag64(message.number(field)));
}

// A kind of a later release reads as though the field were absent.
template <class Enum>
Enum known_kind(uint64_t value, Enum last) {
  return value > static_cast<uint64_t>(last) ? Enum{} : static_cast<Enum>(value);
}

// Spends the budget on every element that it adds to a list. Their text is not counted where it is no
// longer than the bytes it came from.
class ChunkDecoder {
 public:
  explicit ChunkDecoder(MemoryBudget& budget) : budget_(budget) {}

  Chunk decode(const Message& message) {
    namespace field = schema::chunk;
    Chunk chunk;
    if (!message.entries(field::summary).empty())
      chunk.summary = summary(Message(message.bytes(field::summary)));
    if (!message.entries(field::command).empty()) {
      chunk.command = texts(Message(message.bytes(field::command)), schema::command::word);
    }
    for_each_table([&](uint32_t number, auto& definitions) { rows(message, number, definitions); }, chunk);
    for (const auto bytes : message.entries(field::span)) read(Message(bytes), add(chunk.spans));
    stacks(Message(message.bytes(field::stacks)), chunk);
    samples(Message(message.bytes(field::samples)), chunk);
    chunk.finished = message.flag(field::finished);
    return chunk;
  }

 private:
  template <class Element>
  Element& add(std::vector<Element>& list) {
    budget_.spend(sizeof(Element));
    return list.emplace_back();
  }

  std::vector<std::string> texts(const Message& message, uint32_t field) {
    std::vector<std::string> list;
    for (const auto bytes : message.entries(field)) add(list) = bytes;
    return list;
  }

  static std::map<std::string, uint64_t> counts(const Message& message, uint32_t field) {
    std::map<std::string, uint64_t> by_name;
    for (const auto bytes : message.entries(field)) {
      const Message count(bytes);
      by_name[count.text(schema::count::name)] = count.number(schema::count::value);
    }
    return by_name;
  }

  Summary summary(const Message& message) {
    namespace field = schema::summary;
    Summary result{.clock = message.text(field::clock),
                   .frequency_hz = message.number32(field::frequency_hz),
                   .wall = message.flag(field::wall),
                   .start_unix_ns = static_cast<int64_t>(
                       std::min<uint64_t>(message.number(field::start_unix_ns), INT64_MAX)),
                   .duration_ns = time_field(message, field::duration_us),
                   .cpu_ns = time_field(message, field::cpu_us),
                   .collector_cpu_ns = time_field(message, field::collector_cpu_us),
                   .lost = counts(message, field::lost),
                   .truncated = counts(message, field::truncated),
                   .counters = counts(message, field::counter),
                   .warnings = texts(message, field::warning),
                   .runs = std::max(message.number32(field::runs), 1U)};
    for (const auto bytes : message.entries(field::unprofiled)) {
      const Message program(bytes);
      add(result.unprofiled) = {program.text(schema::unprofiled::path),
                                program.text(schema::unprofiled::reason),
                                program.number(schema::unprofiled::count)};
    }
    for (const auto bytes : message.entries(field::unsampled)) {
      const Message gap(bytes);
      add(result.unsampled) = {
          gap.text(schema::unsampled::cause),     gap.text(schema::unsampled::program),
          gap.text(schema::unsampled::thread),    static_cast<int32_t>(gap.number32(schema::unsampled::tid)),
          gap.number(schema::unsampled::threads), time_field(gap, schema::unsampled::cpu_us)};
    }
    return result;
  }

  template <class Row>
  void rows(const Message& chunk, uint32_t field, Definitions<Row>& definitions) {
    for (const auto bytes : chunk.entries(field)) {
      const Message message(bytes);
      auto& [id, row] = add(definitions);
      id = message.number32(schema::kRowId);
      read(message, row);
    }
  }

  static void read(const Message& message, Metric& metric) {
    namespace field = schema::metric;
    const uint64_t unit = message.number(field::unit);
    const uint64_t extent = message.number(field::extent);
    if (unit > static_cast<uint64_t>(Unit::bytes) || extent > static_cast<uint64_t>(Extent::interval)) return;
    metric = {message.text(field::name), message.text(field::title), static_cast<Unit>(unit),
              static_cast<Extent>(extent), referenced_id(message.number(field::includes))};
  }

  static void read(const Message& message, Module& module) {
    namespace field = schema::module;
    module = {message.text(field::path),
              message.text(field::build_id),
              known_kind(message.number(field::kind), ModuleKind::synthetic),
              message.flag(field::has_symbols),
              message.flag(field::has_lines),
              static_cast<uint16_t>(message.number(field::machine))};
  }

  static void read(const Message& message, Function& function) {
    namespace field = schema::function;
    function = {.name = message.text(field::name),
                .signature = message.text(field::signature),
                .file = message.text(field::file),
                .line = message.number32(field::line),
                .module = referenced_id(message.number(field::module)),
                .named = !message.flag(field::unnamed),
                .kind = known_kind(message.number(field::kind), FrameKind::synthetic),
                .marker = known_kind(message.number(field::marker), Marker::profiler),
                .start = message.number(field::start),
                .size = message.number(field::size),
                .unit = message.text(field::unit)};
  }

  void read(const Message& message, Process& process) {
    namespace field = schema::process;
    process = {static_cast<int32_t>(message.number32(field::pid)),
               referenced_id(message.number(field::parent)),
               message.text(field::path),
               texts(message, field::argument),
               time_field(message, field::start_us),
               time_field(message, field::end_us)};
  }

  static void read(const Message& message, Thread& thread) {
    namespace field = schema::thread;
    thread = {referenced_id(message.number(field::process)),
              static_cast<int32_t>(message.number32(field::tid)), message.text(field::name),
              time_field(message, field::start_us), time_field(message, field::end_us)};
  }

  void read(const Message& message, LabelSet& labels) {
    for (const auto bytes : message.entries(schema::label_set::label)) {
      const Message label(bytes);
      add(labels) = {label.text(schema::label::key), label.text(schema::label::value)};
    }
    std::sort(labels.begin(), labels.end());
  }

  static void read(const Message& message, Span& span) {
    namespace field = schema::span;
    span = {referenced_id(message.number(field::thread)), message.text(field::name),
            time_field(message, field::start_us), time_field(message, field::end_us),
            message.flag(field::instant)};
  }

  void rows(const Message& chunk, uint32_t number, Definitions<Location>& locations) {
    namespace field = schema::locations;
    const Message message(chunk.bytes(number));
    Column modules(message, field::module);
    Column addresses(message, field::address);
    Column frame_counts(message, field::frame_count);
    Column functions(message, field::function);
    Column lines(message, field::line);
    Column file_indexes(message, field::file);
    const auto& files = message.entries(field::files);
    for (Column ids(message, field::id); !ids.done();) {
      auto& [id, location] = add(locations);
      id = checked_uint32(ids.next_changed());
      location = {referenced_id(modules.next()), addresses.next_changed()};
      for (uint64_t left = frame_counts.next(); left > 0; --left) {
        const uint64_t file = file_indexes.next();
        if (file >= files.size()) throw Error("a source file is not defined");
        budget_.spend(files[file].size());
        add(location.frames) = {referenced_id(functions.next()), std::string(files[file]),
                                checked_uint32(lines.next())};
      }
    }
  }

  void stacks(const Message& message, Chunk& chunk) {
    chunk.first_stack = message.number32(schema::stacks::first_id);
    Column leaves(message, schema::stacks::location);
    for (Column distances(message, schema::stacks::parent_distance); !distances.done();) {
      const uint64_t id = chunk.first_stack + chunk.stacks.size();
      const uint64_t distance = distances.next();
      if (distance > id) throw Error("a stack's parent is not defined");
      add(chunk.stacks) = {distance == 0 ? kNone : checked_uint32(id - distance),
                           referenced_id(leaves.next_changed())};
    }
  }

  void samples(const Message& message, Chunk& chunk) {
    namespace field = schema::samples;
    Column values(message, field::value);
    Column threads(message, field::thread);
    Column stack_references(message, field::stack);
    Column labels(message, field::labels);
    Column states(message, field::state);
    Column metrics(message, field::metric);
    for (Column times(message, field::time_us); !times.done();) {
      Sample& sample = add(chunk.samples);
      sample = {.time_ns = checked_nanoseconds(times.next_changed()),
                .thread = referenced_id(threads.next_changed()),
                .stack = referenced_id(stack_references.next_changed()),
                .labels = referenced_id(labels.next())};
      const uint64_t state = states.next();
      sample.state = static_cast<SampleState>(std::min(state, static_cast<uint64_t>(SampleState::none)));
      const uint64_t value = values.next();
      sample.value =
          sample.state == SampleState::none ? static_cast<int64_t>(value) : checked_nanoseconds(value);
      const uint64_t metric = !metrics.done()        ? metrics.next()
                              : on_cpu(sample.state) ? kCpuMetric
                                                     : kWallMetric;
      const bool known = state == static_cast<uint64_t>(sample.state) && metric < schema::kUnknownMetric;
      sample.metric = known ? static_cast<MetricId>(metric) : schema::kUnknownMetric;
    }
  }

  MemoryBudget& budget_;
};

}  // namespace

Chunk decode_chunk(std::string_view message, MemoryBudget& budget) {
  return ChunkDecoder(budget).decode(Message(message));
}

}  // namespace prof
