#include "collector/capture/record_parser.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace prof {
namespace {

using RingRecord = shared::RingReader::Record;

// PATH_MAX, which also suits a span's name.
constexpr size_t kMaxEventTextBytes = 4096;
// A linker's command line is longer, but nobody reads that far.
constexpr size_t kMaxCommandBytes = 64 << 10;

template <class Fixed>
bool copy_fixed_part(const RingRecord& record, Fixed& fixed) {
  if (record.size < sizeof fixed) return false;
  std::memcpy(&fixed, record.data, sizeof fixed);
  return is_plausible_time(fixed.time_ns);
}

std::string text_before_nul(const char* text, size_t limit) { return {text, strnlen(text, limit)}; }

template <class Fixed>
std::string text_after(const RingRecord& record) {
  return text_before_nul(record.data + sizeof(Fixed),
                         std::min(record.size - sizeof(Fixed), kMaxEventTextBytes));
}

std::string build_id_text(std::span<const uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::optional<RingEvent> parse_process_start(const RingRecord& record) {
  shared::ProcessStartRecord fixed{};
  if (!copy_fixed_part(record, fixed) || fixed.text_bytes > record.size - sizeof fixed) return std::nullopt;
  StartAnnounced started{.parent_pid = fixed.parent_pid};
  if (fixed.forked != 0) started.forked_from = fixed.parent_process;
  const size_t size = std::min<size_t>(fixed.text_bytes, kMaxCommandBytes);
  for (size_t at = 0; at < size;) {
    std::string& word = at == 0 ? started.path : started.arguments.emplace_back();
    word = text_before_nul(record.data + sizeof fixed + at, size - at);
    at += word.size() + 1;
  }
  return RingEvent{fixed.time_ns, std::move(started)};
}

std::optional<RingEvent> parse_process_end(const RingRecord& record) {
  shared::ProcessEndRecord fixed{};
  if (!copy_fixed_part(record, fixed) || !is_plausible_time(fixed.process_cpu_ns) ||
      !is_plausible_time(fixed.thread_cpu_ns)) {
    return std::nullopt;
  }
  return RingEvent{fixed.time_ns, ExitAnnounced{fixed.process_cpu_ns, fixed.thread_cpu_ns}};
}

std::optional<RingEvent> parse_module_load(const RingRecord& record) {
  shared::ModuleLoadRecord fixed{};
  if (!copy_fixed_part(record, fixed) || fixed.start >= fixed.end ||
      fixed.build_id_bytes > sizeof fixed.build_id) {
    return std::nullopt;
  }
  return RingEvent{fixed.time_ns,
                   ModuleLoaded{fixed.start, fixed.end, fixed.file_offset, fixed.device, fixed.inode,
                                build_id_text({fixed.build_id, fixed.build_id_bytes}),
                                text_after<shared::ModuleLoadRecord>(record)}};
}

std::optional<RingEvent> parse_module_unload(const RingRecord& record) {
  shared::ModuleUnloadRecord fixed{};
  if (!copy_fixed_part(record, fixed) || fixed.start >= fixed.end) return std::nullopt;
  return RingEvent{fixed.time_ns, ModuleUnloaded{fixed.start, fixed.end}};
}

std::optional<RingEvent> parse_exec(const RingRecord& record) {
  shared::ExecRecord fixed{};
  if (!copy_fixed_part(record, fixed) || !is_plausible_time(fixed.process_cpu_ns) ||
      !is_plausible_time(fixed.thread_cpu_ns) || fixed.pid < 0) {
    return std::nullopt;
  }
  return RingEvent{fixed.time_ns, ExecAttempted{fixed.process_cpu_ns, fixed.thread_cpu_ns, fixed.pid,
                                                fixed.obstacle, text_after<shared::ExecRecord>(record)}};
}

std::optional<RingEvent> parse_exec_failed(const RingRecord& record) {
  shared::ExecFailedRecord fixed{};
  if (!copy_fixed_part(record, fixed)) return std::nullopt;
  return RingEvent{fixed.time_ns, ExecFailed{}};
}

std::optional<RingEvent> parse_span(const RingRecord& record) {
  shared::SpanRecord fixed{};
  if (!copy_fixed_part(record, fixed) || fixed.phase > shared::SpanPhase::mark) return std::nullopt;
  return RingEvent{fixed.time_ns, SpanEdge{fixed.phase, fixed.depth, text_after<shared::SpanRecord>(record)}};
}

}  // namespace

std::optional<ParsedSample> parse_sample(const RingRecord& record) {
  ParsedSample sample;
  const shared::SampleRecord& fixed = sample.record;
  if (static_cast<shared::RecordType>(record.type) != shared::RecordType::sample ||
      !copy_fixed_part(record, sample.record) || !is_plausible_time(fixed.cpu_ns) ||
      !is_plausible_time(fixed.previous_cpu_ns) || fixed.label_count > 2 * shared::kMaxLabels ||
      fixed.cost_class >= shared::kCostClasses || fixed.foreign_start > UINT64_MAX - fixed.foreign_bytes) {
    return std::nullopt;
  }
  const uint64_t label_bytes = fixed.label_count * sizeof(shared::Label);
  const uint64_t block_bytes = fixed.block_count * sizeof(shared::StackBlock);
  const auto rest = std::as_bytes(std::span(record.data, record.size)).subspan(sizeof fixed);
  if (label_bytes + fixed.foreign_bytes + block_bytes > rest.size()) return std::nullopt;
  sample.labels = {record.data + sizeof fixed, label_bytes};
  sample.foreign_stack = rest.subspan(label_bytes, fixed.foreign_bytes);
  sample.blocks = rest.subspan(label_bytes + fixed.foreign_bytes, block_bytes);
  return sample;
}

std::optional<RingEvent> parse_event(const RingRecord& record) {
  switch (static_cast<shared::RecordType>(record.type)) {
    case shared::RecordType::process_start:
      return parse_process_start(record);
    case shared::RecordType::process_end:
      return parse_process_end(record);
    case shared::RecordType::module_load:
      return parse_module_load(record);
    case shared::RecordType::module_unload:
      return parse_module_unload(record);
    case shared::RecordType::exec:
      return parse_exec(record);
    case shared::RecordType::exec_failed:
      return parse_exec_failed(record);
    case shared::RecordType::span:
      return parse_span(record);
    case shared::RecordType::sample:
      break;
  }
  return std::nullopt;
}

LabelSet parse_labels(std::string_view labels) {
  std::map<std::string, std::string> values;
  for (; labels.size() >= sizeof(shared::Label); labels.remove_prefix(sizeof(shared::Label))) {
    shared::Label label{};
    std::memcpy(&label, labels.data(), sizeof label);
    if (label.key[0] == '\0') continue;
    values[text_before_nul(label.key, sizeof label.key)] = text_before_nul(label.value, sizeof label.value);
  }
  return {values.begin(), values.end()};
}

}  // namespace prof
