#include "collector/capture/record_parser.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "collector/elf/elf_file.h"

namespace prof::capture {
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

std::string event_text(std::string_view tail) {
  return text_before_nul(tail.data(), std::min(tail.size(), kMaxEventTextBytes));
}

// Each takes a record's fixed part and the bytes after it, and gives nothing if they are malformed.
using Parsed = std::optional<RingEvent::What>;

Parsed parse_fields(const shared::ProcessStartRecord& fixed, std::string_view tail) {
  if (fixed.text_bytes > tail.size()) return std::nullopt;
  StartAnnounced started{.parent_pid = fixed.parent_pid};
  if (fixed.forked != 0) started.forked_from = fixed.parent_process;
  const size_t size = std::min<size_t>(fixed.text_bytes, kMaxCommandBytes);
  for (size_t at = 0; at < size;) {
    std::string& word = at == 0 ? started.path : started.arguments.emplace_back();
    word = text_before_nul(tail.data() + at, size - at);
    at += word.size() + 1;
  }
  return started;
}

Parsed parse_fields(const shared::ProcessEndRecord& fixed, std::string_view /*tail*/) {
  if (!is_plausible_time(fixed.process_cpu_ns) || !is_plausible_time(fixed.thread_cpu_ns))
    return std::nullopt;
  ExitAnnounced ended{fixed.process_cpu_ns, fixed.thread_cpu_ns, fixed.memory};
  if (fixed.has_exit_code != 0) ended.wait_status = W_EXITCODE(fixed.exit_code & 0xff, 0);
  return ended;
}

Parsed parse_fields(const shared::ChildEndRecord& fixed, std::string_view /*tail*/) {
  if (fixed.pid < 0 || !shared::is_final_status(fixed.status)) return std::nullopt;
  return ChildEnded{fixed.pid, fixed.status};
}

Parsed parse_fields(const shared::ModuleLoadRecord& fixed, std::string_view tail) {
  if (fixed.start >= fixed.end || fixed.build_id_bytes > sizeof fixed.build_id) return std::nullopt;
  const std::string_view id(reinterpret_cast<const char*>(fixed.build_id), fixed.build_id_bytes);
  return ModuleLoaded{fixed.start,      fixed.end,   fixed.file_offset,
                      fixed.device,     fixed.inode, elf::build_id_text(id),
                      event_text(tail), fixed.bias,  fixed.tls_module};
}

Parsed parse_fields(const shared::ModuleUnloadRecord& fixed, std::string_view /*tail*/) {
  if (fixed.start >= fixed.end) return std::nullopt;
  return ModuleUnloaded{fixed.start, fixed.end};
}

Parsed parse_fields(const shared::ExecRecord& fixed, std::string_view tail) {
  if (!is_plausible_time(fixed.process_cpu_ns) || !is_plausible_time(fixed.thread_cpu_ns) || fixed.pid < 0)
    return std::nullopt;
  return ExecAttempted{fixed.process_cpu_ns, fixed.thread_cpu_ns, fixed.pid,
                       fixed.obstacle,       event_text(tail),    fixed.memory};
}

Parsed parse_fields(const shared::ExecFailedRecord& /*fixed*/, std::string_view /*tail*/) {
  return ExecFailed{};
}

Parsed parse_fields(const shared::SpanRecord& fixed, std::string_view tail) {
  if (fixed.phase > shared::SpanPhase::mark) return std::nullopt;
  return SpanEdge{fixed.phase, fixed.depth, event_text(tail)};
}

Parsed parse_fields(const shared::FramesRecord& fixed, std::string_view tail) {
  if (fixed.size > tail.size()) return std::nullopt;
  return FramesRegistered{fixed.key, fixed.address, std::string(tail.substr(0, fixed.size))};
}

Parsed parse_fields(const shared::HeapUnseenRecord& fixed, std::string_view tail) {
  return HeapUnseen{fixed.obstacle, event_text(tail)};
}

// No address space holds a larger one.
bool is_plausible(const shared::HeapBlock& block) {
  return block.size < uint64_t{1} << 48 && block.interval != 0 && block.interval <= UINT32_MAX;
}

bool parse_foreign_stacks(std::span<const std::byte> bytes, std::vector<ForeignStack>& stacks) {
  while (!bytes.empty()) {
    shared::ForeignStack header{};
    if (bytes.size() < sizeof header || stacks.size() == size_t{2} * shared::kMaxForeignStacks) return false;
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes = bytes.subspan(sizeof header);
    if (header.size > bytes.size() || header.start > UINT64_MAX - header.size) return false;
    stacks.push_back({header.start, bytes.first(header.size)});
    bytes = bytes.subspan(header.size);
  }
  return true;
}

template <class Fixed>
std::optional<RingEvent> parse_as(const RingRecord& record) {
  Fixed fixed{};
  if (!copy_fixed_part(record, fixed)) return std::nullopt;
  Parsed what = parse_fields(fixed, {record.data + sizeof fixed, record.size - sizeof fixed});
  if (!what) return std::nullopt;
  return RingEvent{fixed.time_ns, std::move(*what)};
}

}  // namespace

std::optional<ParsedSample> parse_sample(const RingRecord& record) {
  ParsedSample sample;
  const shared::SampleRecord& fixed = sample.record;
  if (static_cast<shared::RecordType>(record.type) != shared::RecordType::sample ||
      !copy_fixed_part(record, sample.record) || !is_plausible_time(fixed.cpu_ns) ||
      !is_plausible_time(fixed.previous_cpu_ns) || fixed.label_count > 2 * shared::kMaxLabels ||
      fixed.cost_class >= shared::kCostClasses ||
      ((fixed.flags & shared::kHeap) != 0 && !is_plausible(fixed.block))) {
    return std::nullopt;
  }
  const uint64_t label_bytes = fixed.label_count * sizeof(shared::Label);
  const uint64_t block_bytes = fixed.block_count * sizeof(shared::StackBlock);
  const auto rest = std::as_bytes(std::span(record.data, record.size)).subspan(sizeof fixed);
  const uint64_t native_bytes = label_bytes + fixed.foreign_bytes + block_bytes + fixed.linked_bytes;
  if (native_bytes + fixed.interpreted_bytes > rest.size()) return std::nullopt;
  sample.interpreted = rest.subspan(native_bytes, fixed.interpreted_bytes);
  sample.labels = {record.data + sizeof fixed, label_bytes};
  sample.blocks = rest.subspan(label_bytes + fixed.foreign_bytes, block_bytes);
  if (!parse_foreign_stacks(rest.subspan(label_bytes, fixed.foreign_bytes), sample.foreign_stacks) ||
      !parse_foreign_stacks(rest.subspan(label_bytes + fixed.foreign_bytes + block_bytes, fixed.linked_bytes),
                            sample.foreign_stacks)) {
    return std::nullopt;
  }
  return sample;
}

std::optional<RingEvent> parse_event(const RingRecord& record) {
  switch (static_cast<shared::RecordType>(record.type)) {
    case shared::RecordType::process_start:
      return parse_as<shared::ProcessStartRecord>(record);
    case shared::RecordType::process_end:
      return parse_as<shared::ProcessEndRecord>(record);
    case shared::RecordType::module_load:
      return parse_as<shared::ModuleLoadRecord>(record);
    case shared::RecordType::module_unload:
      return parse_as<shared::ModuleUnloadRecord>(record);
    case shared::RecordType::exec:
      return parse_as<shared::ExecRecord>(record);
    case shared::RecordType::exec_failed:
      return parse_as<shared::ExecFailedRecord>(record);
    case shared::RecordType::span:
      return parse_as<shared::SpanRecord>(record);
    case shared::RecordType::frames:
      return parse_as<shared::FramesRecord>(record);
    case shared::RecordType::heap_unseen:
      return parse_as<shared::HeapUnseenRecord>(record);
    case shared::RecordType::child_end:
      return parse_as<shared::ChildEndRecord>(record);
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

}  // namespace prof::capture
