// The messages of docs/format.md. A field's number is never reused.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "collector/profile/profile.h"

namespace prof::inline profile::schema {

// clang-format off
namespace chunk {
enum : uint8_t { summary = 1, command, module, function, locations, process, thread, label_set, stacks,
                 samples, span, finished, metric, heap, resident };
}
namespace locations {
enum : uint8_t { id = 1, module, address, frame_count, function, line, file, files, callee, callees };
}
namespace stacks { enum : uint8_t { first_id = 1, parent_distance, location }; }
namespace samples { enum : uint8_t { time_us = 1, value, thread, stack, labels, state, metric }; }
namespace heap {
enum : uint8_t { time_us = 1, size, thread, stack, labels, interval, allocated, live, restates };
}
// clang-format on

// The first field of each message that defines a row.
inline constexpr uint32_t kRowId = 1;

template <class Row, class Kind>
concept Is = std::same_as<std::remove_const_t<Row>, Kind>;

// Each of these lists a message's fields, for both the encoder and the decoder. A field is plain (a number, a
// flag, text or a list), a time, a reference, an optional number, the opposite of a flag, or a kind with its
// last known value.
void fields(auto& io, Is<Summary> auto& row) {
  io.plain(1, row.clock).plain(2, row.frequency_hz).plain(3, row.wall).plain(4, row.start_unix_ns);
  io.time(5, row.duration_ns).time(6, row.cpu_ns).time(7, row.collector_cpu_ns);
  io.plain(8, row.lost).plain(9, row.truncated).plain(10, row.counters).plain(11, row.unprofiled);
  io.plain(12, row.warnings).plain(13, row.runs).plain(14, row.unsampled).plain(15, row.timed_out);
  io.plain(16, row.timer_asked).plain(17, row.jit).plain(18, row.recording).plain(19, row.gaps);
  io.plain(20, row.heap_interval);
}

void fields(auto& io, Is<Stretch> auto& row) { io.time(1, row.start_ns).time(2, row.end_ns); }

void fields(auto& io, Is<Unprofiled> auto& row) {
  io.plain(1, row.path).plain(2, row.reason).plain(3, row.count);
}

void fields(auto& io, Is<Unsampled> auto& row) {
  io.plain(1, row.cause).plain(2, row.program).plain(3, row.thread).plain(4, row.tid).plain(5, row.threads);
  io.time(6, row.cpu_ns);
}

// A count or a label.
void fields(auto& io, auto& row) requires requires { row.second; }
{ io.plain(1, row.first).plain(2, row.second); }

// The command.
void fields(auto& io, Is<std::vector<std::string>> auto& words) { io.plain(1, words); }

void fields(auto& io, Is<Metric> auto& row) {
  io.plain(2, row.name)
      .plain(3, row.title)
      .kind(4, row.unit, Unit::bytes)
      .kind(5, row.extent, Extent::interval);
  io.reference(6, row.includes).kind(7, row.heap, HeapMeasure::live);
}

void fields(auto& io, Is<Module> auto& row) {
  io.plain(2, row.path).plain(3, row.build_id).kind(4, row.kind, ModuleKind::interpreted);
  io.plain(5, row.has_symbols).plain(6, row.has_lines).plain(7, row.machine);
  io.plain(8, row.missed_in_debug_dirs).plain(9, row.missed_in_debuginfod).plain(10, row.has_file_offsets);
  io.plain(11, row.holds_interpreter);
}

void fields(auto& io, Is<Function> auto& row) {
  io.plain(2, row.name)
      .plain(3, row.signature)
      .plain(4, row.file)
      .plain(5, row.line)
      .reference(6, row.module);
  io.opposite(7, row.named).kind(8, row.kind, FrameKind::synthetic).kind(9, row.marker, Marker::unread);
  io.plain(10, row.start).plain(11, row.size).plain(12, row.unit).plain(13, row.folded);
}

void fields(auto& io, Is<FoldedFunction> auto& row) {
  io.plain(1, row.symbol).plain(2, row.name).plain(3, row.signature).plain(4, row.unit);
}

void fields(auto& io, Is<Process> auto& row) {
  io.plain(2, row.pid).reference(3, row.parent).plain(4, row.path).plain(5, row.arguments);
  io.time(6, row.start_ns).time(7, row.end_ns).plain(8, row.title).kind(9, row.ending, Ending::killed);
  io.plain(10, row.memory.peak_resident_bytes).plain(11, row.memory.minor_faults);
  io.plain(12, row.memory.major_faults)
      .plain(13, row.run)
      .optional(14, row.wait_status)
      .plain(15, row.is_first);
}

void fields(auto& io, Is<Thread> auto& row) {
  io.reference(2, row.process).plain(3, row.tid).plain(4, row.name).time(5, row.start_ns).time(6, row.end_ns);
}

void fields(auto& io, Is<LabelSet> auto& labels) { io.plain(2, labels); }

void fields(auto& io, Is<Span> auto& row) {
  io.reference(1, row.thread)
      .plain(2, row.name)
      .time(3, row.start_ns)
      .time(4, row.end_ns)
      .plain(5, row.instant);
}

void fields(auto& io, Is<ResidentMemory> auto& row) {
  io.time(1, row.time_ns).reference(2, row.process).plain(3, row.bytes);
}

// References are stored plus one, so that 0 is kNone.
constexpr uint32_t to_reference(uint32_t id) { return id + 1; }
constexpr uint32_t from_reference(uint32_t reference) { return reference - 1; }
static_assert(to_reference(kNone) == 0);

// Stands for a metric, or a state, of a later release.
inline constexpr MetricId kUnknownMetric = UINT16_MAX;

// 36 years. A few such times can be added up without overflow.
inline constexpr int64_t kLongestNs = int64_t{1} << 60;

}  // namespace prof::inline profile::schema
