#include <algorithm>
#include <protozero/varint.hpp>

#include "collector/profile/file/chunk.h"
#include "collector/profile/file/message.h"
#include "collector/profile/file/schema.h"

namespace prof::inline profile {
namespace {

uint32_t referenced_id(uint64_t reference) { return schema::from_reference(checked_uint32(reference)); }

int64_t checked_nanoseconds(uint64_t twos_complement_us) {
  const auto us = static_cast<int64_t>(twos_complement_us);
  if (us > schema::kLongestNs / 1000 || us < -schema::kLongestNs / 1000) fail_out_of_range("a time");
  return us * 1000;
}

// Spends the budget on every element that it adds to a list. Their text is not counted where it is no longer
// than the bytes it came from.
template <class Element>
Element& add(std::vector<Element>& list, MemoryBudget& budget) {
  budget.spend(sizeof(Element));
  return list.emplace_back();
}

struct MessageDecoder {
  Message message;
  MemoryBudget& budget;
  bool has_unknown_kind = false;

  template <std::integral Number>
  MessageDecoder& plain(uint32_t field, Number& value) {
    value = static_cast<Number>(sizeof value == sizeof(uint32_t) ? message.number32(field)
                                                                 : message.number(field));
    return *this;
  }
  MessageDecoder& plain(uint32_t field, std::string& text) {
    text = message.bytes(field);
    return *this;
  }
  template <class Element>
  MessageDecoder& plain(uint32_t field, std::vector<Element>& list) {
    for (const auto bytes : message.entries(field)) read(bytes, add(list, budget));
    return *this;
  }
  MessageDecoder& plain(uint32_t field, std::map<std::string, uint64_t>& counts) {
    std::vector<std::pair<std::string, uint64_t>> list;
    plain(field, list);
    counts.insert(list.rbegin(), list.rend());
    return *this;
  }
  MessageDecoder& time(uint32_t field, int64_t& ns) {
    ns = checked_nanoseconds(protozero::decode_zigzag64(message.number(field)));
    return *this;
  }
  MessageDecoder& reference(uint32_t field, uint32_t& id) {
    id = referenced_id(message.number(field));
    return *this;
  }
  MessageDecoder& optional(uint32_t field, std::optional<int32_t>& value) {
    const uint32_t number = referenced_id(message.number(field));
    value = number != kNone ? std::optional(static_cast<int32_t>(number)) : std::nullopt;
    return *this;
  }
  MessageDecoder& opposite(uint32_t field, bool& flag) {
    flag = message.number(field) == 0;
    return *this;
  }
  // A kind of a later release reads as though the field were absent.
  template <class Enum>
  MessageDecoder& kind(uint32_t field, Enum& value, Enum last) {
    const bool known = message.number(field) <= static_cast<uint64_t>(last);
    value = static_cast<Enum>(known ? message.number(field) : 0);
    has_unknown_kind |= !known;
    return *this;
  }

  static void read(std::string_view bytes, std::string& text) { text = bytes; }
  void read(std::string_view bytes, auto& row) {
    MessageDecoder inner{Message(bytes), budget};
    schema::fields(inner, row);
  }
};

template <class Row>
void decode_rows(MessageDecoder& chunk, uint32_t field, Definitions<Row>& definitions) {
  for (const auto bytes : chunk.message.entries(field)) {
    MessageDecoder decoder{Message(bytes), chunk.budget};
    auto& [id, row] = add(definitions, chunk.budget);
    schema::fields(decoder.plain(schema::kRowId, id), row);
    if constexpr (std::is_same_v<Row, LabelSet>) std::ranges::sort(row);
    if (std::is_same_v<Row, Metric> && decoder.has_unknown_kind) row = {};
  }
}

void decode_rows(MessageDecoder& chunk, uint32_t number, Definitions<Location>& locations) {
  namespace field = schema::locations;
  const Message message(chunk.message.bytes(number));
  Column modules(message, field::module);
  Column addresses(message, field::address);
  Column frame_counts(message, field::frame_count);
  Column functions(message, field::function);
  Column lines(message, field::line);
  Column file_indexes(message, field::file);
  const auto& files = message.entries(field::files);
  Column callee_indexes(message, field::callee);
  const auto& callees = message.entries(field::callees);
  for (Column ids(message, field::id); !ids.done();) {
    auto& [id, location] = add(locations, chunk.budget);
    id = checked_uint32(ids.next_changed());
    location = {referenced_id(modules.next()), addresses.next_changed()};
    if (!callees.empty()) {
      const uint64_t callee = callee_indexes.next();
      if (callee >= callees.size()) throw Error("a callee is not defined");
      chunk.budget.spend(callees[callee].size());
      location.callee = callees[callee];
    }
    for (uint64_t left = frame_counts.next(); left > 0; --left) {
      const uint64_t file = file_indexes.next();
      if (file >= files.size()) throw Error("a source file is not defined");
      chunk.budget.spend(files[file].size());
      add(location.frames, chunk.budget) = {referenced_id(functions.next()), std::string(files[file]),
                                            checked_uint32(lines.next())};
    }
  }
}

void decode_stacks(const Message& message, Chunk& chunk, MemoryBudget& budget) {
  chunk.first_stack = message.number32(schema::stacks::first_id);
  Column leaves(message, schema::stacks::location);
  for (Column distances(message, schema::stacks::parent_distance); !distances.done();) {
    const uint64_t id = chunk.first_stack + chunk.stacks.size();
    const uint64_t distance = distances.next();
    if (distance > id) throw Error("a stack's parent is not defined");
    add(chunk.stacks, budget) = {distance == 0 ? kNone : checked_uint32(id - distance),
                                 referenced_id(leaves.next_changed())};
  }
}

void decode_heap(const Message& message, Chunk& chunk, MemoryBudget& budget) {
  namespace field = schema::heap;
  Column sizes(message, field::size);
  Column threads(message, field::thread);
  Column stack_references(message, field::stack);
  Column labels(message, field::labels);
  Column intervals(message, field::interval);
  Column allocated(message, field::allocated);
  Column live(message, field::live);
  Column restates(message, field::restates);
  for (Column times(message, field::time_us); !times.done();) {
    add(chunk.heap, budget) = {checked_nanoseconds(times.next_changed()),
                               sizes.next(),
                               referenced_id(threads.next_changed()),
                               referenced_id(stack_references.next_changed()),
                               referenced_id(labels.next()),
                               checked_uint32(intervals.next_changed()),
                               checked_uint32(allocated.next()),
                               protozero::decode_zigzag32(checked_uint32(live.next())),
                               restates.next() != 0};
  }
}

void decode_sample_columns(const Message& message, std::vector<Sample>& samples, MemoryBudget& budget) {
  namespace field = schema::samples;
  Column values(message, field::value);
  Column threads(message, field::thread);
  Column stack_references(message, field::stack);
  Column labels(message, field::labels);
  Column states(message, field::state);
  Column metrics(message, field::metric);
  Column times(message, field::time_us);
  const size_t count = times.count();
  budget.spend(count * sizeof(Sample));
  samples.resize(count);
  // A column at a time is fastest, on as many samples as the first cache holds.
  constexpr size_t kBlock = 256;
  for (size_t first = 0; first < count; first += kBlock) {
    const std::span block = std::span(samples).subspan(first, std::min(kBlock, count - first));
    times.fill_changed(block, [](Sample& sample, uint64_t us) { sample.time_ns = checked_nanoseconds(us); });
    threads.fill_changed(block, [](Sample& sample, uint64_t id) { sample.thread = referenced_id(id); });
    stack_references.fill_changed(block,
                                  [](Sample& sample, uint64_t id) { sample.stack = referenced_id(id); });
    labels.fill(block, [](Sample& sample, uint64_t id) { sample.labels = referenced_id(id); });
    // Files of the first release have no column of metrics.
    states.fill(block, [](Sample& sample, uint64_t state) {
      constexpr auto kLast = static_cast<uint64_t>(SampleState::none);
      sample.state = static_cast<SampleState>(std::min(state, kLast));
      sample.metric = state > kLast          ? schema::kUnknownMetric
                      : on_cpu(sample.state) ? kCpuMetric
                                             : kWallMetric;
    });
    values.fill(block, [](Sample& sample, uint64_t value) {
      sample.value =
          sample.state == SampleState::none ? static_cast<int64_t>(value) : checked_nanoseconds(value);
    });
    for (Sample& sample : block) {
      if (metrics.done()) break;
      const auto metric = static_cast<MetricId>(std::min<uint64_t>(metrics.next(), schema::kUnknownMetric));
      if (sample.metric != schema::kUnknownMetric) sample.metric = metric;
    }
  }
  if (!times.done()) throw Error("a column is malformed or too short");
}

}  // namespace

Chunk decode_chunk(std::string_view bytes, MemoryBudget& budget) {
  namespace field = schema::chunk;
  MessageDecoder decoder{Message(bytes), budget};
  Chunk chunk;
  for (const auto summary : decoder.message.entries(field::summary)) {
    decoder.read(summary, chunk.summary.emplace());
    chunk.summary->start_unix_ns = std::max<int64_t>(chunk.summary->start_unix_ns, 0);
    chunk.summary->runs = std::max(chunk.summary->runs, 1U);
    int64_t reached_ns = 0;
    std::erase_if(chunk.summary->gaps, [&](const Stretch& gap) {
      const bool fits =
          reached_ns <= gap.start_ns && gap.start_ns < gap.end_ns && gap.end_ns <= chunk.summary->duration_ns;
      if (fits) reached_ns = gap.end_ns;
      return !fits;
    });
  }
  for (const auto command : decoder.message.entries(field::command))
    decoder.read(command, chunk.command.emplace());
  for_each_table([&](uint32_t number, auto& definitions) { decode_rows(decoder, number, definitions); },
                 chunk);
  decoder.plain(field::span, chunk.spans).plain(field::resident, chunk.resident);
  decoder.plain(field::finished, chunk.finished);
  decode_heap(Message(decoder.message.bytes(field::heap)), chunk, budget);
  decode_stacks(Message(decoder.message.bytes(field::stacks)), chunk, budget);
  decode_sample_columns(Message(decoder.message.bytes(field::samples)), chunk.samples, budget);
  return chunk;
}

void decode_samples(std::string_view bytes, std::vector<Sample>& samples, MemoryBudget& budget) {
  decode_sample_columns(Message(Message(bytes).bytes(schema::chunk::samples)), samples, budget);
}

}  // namespace prof::inline profile
