#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <ranges>

#include "collector/base/interner.h"
#include "collector/profile/file/chunk.h"
#include "collector/profile/file/schema.h"

namespace prof::inline profile {
namespace {

using schema::to_reference;

int64_t rounded_microseconds(int64_t ns) {
  ns = std::clamp(ns, -schema::kLongestNs / 2, schema::kLongestNs / 2);
  return (ns + (ns < 0 ? -500 : 500)) / 1000;
}

// A protobuf message that leaves out zeros and empty strings, but never an entry of a repeated field.
class MessageEncoder {
 public:
  MessageEncoder& plain(uint32_t field, uint64_t value) {
    if (value != 0) protozero::pbf_writer(bytes_).add_uint64(field, value);
    return *this;
  }
  MessageEncoder& plain(uint32_t field, std::same_as<int32_t> auto value) {
    return plain(field, static_cast<uint32_t>(value));
  }
  MessageEncoder& plain(uint32_t field, const std::string& text) {
    return text.empty() ? *this : entry(field, text);
  }
  MessageEncoder& plain(uint32_t field, const std::ranges::range auto& list) {
    for (const auto& element : list) entry(field, element);
    return *this;
  }
  MessageEncoder& time(uint32_t field, int64_t ns) {
    return plain(field, protozero::encode_zigzag64(rounded_microseconds(ns)));
  }
  MessageEncoder& reference(uint32_t field, uint32_t id) { return plain(field, to_reference(id)); }
  MessageEncoder& optional(uint32_t field, std::optional<int32_t> value) {
    return reference(field, value ? static_cast<uint32_t>(*value) : kNone);
  }
  MessageEncoder& opposite(uint32_t field, bool flag) { return plain(field, !flag); }
  MessageEncoder& kind(uint32_t field, auto value, auto /*last*/) {
    return plain(field, static_cast<uint64_t>(value));
  }

  MessageEncoder& entry(uint32_t field, const std::string& bytes) {
    protozero::pbf_writer(bytes_).add_bytes(field, bytes);
    return *this;
  }
  MessageEncoder& entry(uint32_t field, const auto& row, uint32_t row_id = 0) {
    MessageEncoder message;
    schema::fields(message.plain(schema::kRowId, row_id), row);
    return entry(field, message.take());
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

template <class Row>
void encode_rows(MessageEncoder& chunk, uint32_t field, const Definitions<Row>& rows) {
  for (const auto& [id, row] : rows) chunk.entry(field, row, id);
}

void encode_rows(MessageEncoder& chunk, uint32_t chunk_field, const Definitions<Location>& locations) {
  namespace field = schema::locations;
  MessageEncoder message;
  std::map<uint32_t, ColumnEncoder> columns;
  Interner<std::string_view> files;
  Interner<std::string_view> callees;
  for (const auto& [id, location] : locations) {
    columns[field::id].add_change(id);
    columns[field::module].add(to_reference(location.module));
    columns[field::address].add_change(location.address);
    columns[field::frame_count].add(location.frames.size());
    const auto callee = callees.intern(location.callee);
    if (callee.is_new) message.entry(field::callees, location.callee);
    columns[field::callee].add(callee.id);
    for (const SourceFrame& frame : location.frames) {
      const auto [file, is_new] = files.intern(frame.file);
      if (is_new) message.entry(field::files, frame.file);
      columns[field::function].add(to_reference(frame.function));
      columns[field::line].add(frame.line);
      columns[field::file].add(file);
    }
  }
  for (const auto& [number, column] : columns) message.plain(number, column.bytes);
  chunk.plain(chunk_field, message.take());
}

std::string encode_stacks(StackId first, const std::vector<StackNode>& stacks) {
  ColumnEncoder parents;
  ColumnEncoder locations;
  StackId id = first;
  for (const StackNode& node : stacks) {
    parents.add(node.parent == kNone ? 0 : id - node.parent);
    locations.add_change(to_reference(node.location));
    ++id;
  }
  return MessageEncoder()
      .plain(schema::stacks::first_id, first)
      .plain(schema::stacks::parent_distance, parents.bytes)
      .plain(schema::stacks::location, locations.bytes)
      .take();
}

// Gives a function that adds a column to the message: it calls add(column, row) for each row.
template <class Row>
auto column_adder(MessageEncoder& message, const std::vector<Row>& rows) {
  return [&](uint32_t number, auto add) {
    ColumnEncoder column;
    for (const Row& row : rows) add(column, row);
    message.plain(number, column.bytes);
  };
}

std::string encode_heap(const std::vector<HeapChange>& changes) {
  namespace field = schema::heap;
  MessageEncoder message;
  const auto add_column = column_adder(message, changes);
  using C = ColumnEncoder;
  using H = HeapChange;
  add_column(field::time_us, [](C& c, const H& h) { c.add_change(rounded_microseconds(h.time_ns)); });
  add_column(field::size, [](C& c, const H& h) { c.add(h.size); });
  add_column(field::thread, [](C& c, const H& h) { c.add_change(to_reference(h.thread)); });
  add_column(field::stack, [](C& c, const H& h) { c.add_change(to_reference(h.stack)); });
  add_column(field::labels, [](C& c, const H& h) { c.add(to_reference(h.labels)); });
  add_column(field::interval, [](C& c, const H& h) { c.add_change(h.interval); });
  add_column(field::allocated, [](C& c, const H& h) { c.add(h.allocated); });
  add_column(field::live, [](C& c, const H& h) { c.add(protozero::encode_zigzag32(h.live)); });
  add_column(field::restates, [](C& c, const H& h) { c.add(h.restates ? 1 : 0); });
  return message.take();
}

std::string encode_samples(const std::vector<Sample>& samples) {
  namespace field = schema::samples;
  MessageEncoder message;
  const auto add_column = column_adder(message, samples);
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
  return message.take();
}

}  // namespace

std::string encode_chunk(const Chunk& chunk) {
  namespace field = schema::chunk;
  MessageEncoder message;
  if (chunk.summary) message.entry(field::summary, *chunk.summary);
  if (chunk.command) message.entry(field::command, *chunk.command);
  for_each_table([&](uint32_t number, const auto& rows) { encode_rows(message, number, rows); }, chunk);
  message.plain(field::span, chunk.spans).plain(field::resident, chunk.resident);
  if (!chunk.heap.empty()) message.entry(field::heap, encode_heap(chunk.heap));
  if (!chunk.stacks.empty()) message.entry(field::stacks, encode_stacks(chunk.first_stack, chunk.stacks));
  if (!chunk.samples.empty()) message.entry(field::samples, encode_samples(chunk.samples));
  return message.plain(field::finished, chunk.finished).take();
}

}  // namespace prof::inline profile
