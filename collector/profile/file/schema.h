// The field numbers of the messages in docs/format.md. A number is never reused.
#pragma once

#include <cstdint>

#include "collector/profile/profile.h"

namespace prof::schema {

// clang-format off
namespace chunk {
enum : uint8_t { summary = 1, command, module, function, locations, process, thread, label_set, stacks,
                 samples, span, finished, metric };
}
namespace summary {
enum : uint8_t { clock = 1, frequency_hz, wall, start_unix_ns, duration_us, cpu_us, collector_cpu_us, lost,
                 truncated, counter, unprofiled, warning, runs, unsampled };
}
namespace count { enum : uint8_t { name = 1, value }; }
namespace unprofiled { enum : uint8_t { path = 1, reason, count }; }
namespace unsampled { enum : uint8_t { cause = 1, program, thread, tid, threads, cpu_us }; }
namespace command { enum : uint8_t { word = 1 }; }
namespace metric { enum : uint8_t { name = 2, title, unit, extent, includes }; }
namespace module { enum : uint8_t { path = 2, build_id, kind, has_symbols, has_lines, machine }; }
namespace function { enum : uint8_t { name = 2, signature, file, line, module, unnamed, kind, marker, start, size, unit }; }
namespace process { enum : uint8_t { pid = 2, parent, path, argument, start_us, end_us }; }
namespace thread { enum : uint8_t { process = 2, tid, name, start_us, end_us }; }
namespace label_set { enum : uint8_t { label = 2 }; }
namespace label { enum : uint8_t { key = 1, value }; }
namespace locations { enum : uint8_t { id = 1, module, address, frame_count, function, line, file, files }; }
namespace stacks { enum : uint8_t { first_id = 1, parent_distance, location }; }
namespace samples { enum : uint8_t { time_us = 1, value, thread, stack, labels, state, metric }; }
namespace span { enum : uint8_t { thread = 1, name, start_us, end_us, instant }; }
// clang-format on

// The first field of each message that defines a row.
inline constexpr uint32_t kRowId = 1;

// References are stored plus one, so that 0 is kNone.
constexpr uint32_t to_reference(uint32_t id) { return id + 1; }
constexpr uint32_t from_reference(uint32_t reference) { return reference - 1; }
static_assert(to_reference(kNone) == 0);

// Stands for a metric, or a state, of a later release.
inline constexpr MetricId kUnknownMetric = UINT16_MAX;

// 36 years. A few such times can be added up without overflow.
inline constexpr int64_t kLongestNs = int64_t{1} << 60;

}  // namespace prof::schema
