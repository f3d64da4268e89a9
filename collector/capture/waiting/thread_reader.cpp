#include "collector/capture/waiting/thread_reader.h"

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "preload/shared/labels.h"

namespace prof {
namespace {

// A leaf function may keep data this far below the stack pointer.
constexpr uint64_t kLeafScratchBytes = 128;
// A stack that is not the thread's own has no known end. Few coroutines go deeper than this.
constexpr uint64_t kWaitingForeignBytes = 128 << 10;

ssize_t read_remote(pid_t tid, uint64_t address, void* into, size_t size) {
  const iovec local{into, size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_readv(tid, &local, 1, &remote, 1, 0);
}

template <class Value>
bool read_remote_value(pid_t tid, uint64_t address, Value& value) {
  return address != 0 && read_remote(tid, address, &value, sizeof value) == sizeof value;
}

// Removes the last word of the line, "0x7ffc0000", and gives its value.
uint64_t take_last_address(std::string_view& line) {
  const size_t word = line.rfind(" 0x");
  if (word == std::string_view::npos) return 0;
  uint64_t value = 0;
  std::from_chars(line.data() + word + 3, line.data() + line.size(), value, 16);
  line = line.substr(0, word);
  return value;
}

template <size_t kSize>
std::string bounded_text(const char (&text)[kSize]) {
  return {text, strnlen(text, kSize - 1)};
}

ThreadReader::Status status_of_failed_read() {
  if (errno == EPERM || errno == EACCES || errno == ENOSYS) return ThreadReader::Status::refused;
  return errno == ESRCH || errno == ENOENT ? ThreadReader::Status::gone : ThreadReader::Status::running;
}

}  // namespace

std::optional<BlockedAt> parse_blocked_at(std::string_view line) {
  BlockedAt at;
  if (std::from_chars(line.data(), line.data() + line.size(), at.system_call).ec != std::errc())
    return std::nullopt;
  at.pc = take_last_address(line);
  at.sp = take_last_address(line);
  if (at.pc == 0 || at.sp == 0) return std::nullopt;
  return at;
}

LabelSet merge_labels(LabelSet of_process, const LabelSet& of_thread) {
  for (const auto& label : of_thread) {
    std::erase_if(of_process, [&](const auto& other) { return other.first == label.first; });
    of_process.push_back(label);
  }
  std::sort(of_process.begin(), of_process.end());
  return of_process;
}

ThreadReader::ThreadReader(const ThreadAddress& thread, const shared::ThreadSlot& slot, bool keep_files_open)
    : thread_(thread),
      stack_low_(slot.stack_low),
      stack_top_(slot.stack_top),
      thread_labels_(slot.thread_labels),
      process_labels_(slot.process_labels),
      process_paused_(slot.process_paused),
      keep_files_open_(keep_files_open) {}

std::optional<SchedulerCounts> ThreadReader::counts() {
  if (!keep_files_open_) return read_scheduler_counts(open_thread_file(thread_, "schedstat"));
  if (!schedstat_) schedstat_ = open_thread_file(thread_, "schedstat");
  return read_scheduler_counts(schedstat_);
}

ThreadReader::Status ThreadReader::read_blocked(const SchedulerCounts& before, std::vector<std::byte>& buffer,
                                                BlockedThread& blocked) {
  if (const Status status = read_position(blocked.at); status != Status::blocked) return status;
  if (!read_stack(buffer, blocked)) return status_of_failed_read();
  blocked.labels = read_labels(thread_labels_);
  return counts().value_or(SchedulerCounts{}) == before ? Status::blocked : Status::running;
}

ThreadReader::Status ThreadReader::read_position(BlockedAt& at) {
  if (!syscall_) syscall_ = open_thread_file(thread_, "syscall");
  if (!syscall_) return status_of_failed_read();
  std::array<char, 256> line{};
  const ssize_t size = pread(syscall_.get(), line.data(), line.size(), 0);
  const Status failure = size < 0 ? status_of_failed_read() : Status::running;
  if (!keep_files_open_) syscall_.reset();
  const auto parsed = parse_blocked_at({line.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))});
  if (!parsed) return failure;
  at = *parsed;
  return Status::blocked;
}

bool ThreadReader::read_stack(std::vector<std::byte>& buffer, BlockedThread& blocked) const {
  const uint64_t sp = blocked.at.sp;
  blocked.own_stack = sp >= stack_low_ && sp < stack_top_ && stack_top_ - sp <= shared::kMaxStackBytes;
  // The page below may not be mapped.
  blocked.stack_start = sp - std::min(sp % shared::kPageBytes, kLeafScratchBytes);
  const uint64_t wanted = blocked.own_stack ? stack_top_ - blocked.stack_start : kWaitingForeignBytes;
  if (buffer.size() < wanted) buffer.resize(wanted);
  const ssize_t size = read_remote(thread_.tid, blocked.stack_start, buffer.data(), wanted);
  blocked.stack = {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
  return size >= 0 || errno == EFAULT;
}

LabelSet ThreadReader::read_labels(uint64_t table) const {
  // Another thread may be writing. An entry is whole if its version is the same in a later copy.
  constexpr int kAttempts = 3;
  LabelSet labels;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    shared::LabelTable first{};
    shared::LabelTable second{};
    if (!read_remote_value(thread_.tid, table, first) || first.size == 0) break;
    if (!read_remote_value(thread_.tid, table, second)) break;
    labels.clear();
    bool whole = true;
    for (uint32_t i = 0; i < std::min(first.size.load(), shared::kMaxLabels); ++i) {
      const uint64_t version = first.entries[i].version;
      const shared::Label& label = first.entries[i].buffers[version & 1];
      if (version != second.entries[i].version) {
        whole = false;
      } else if (label.key[0] != '\0') {
        labels.emplace_back(bounded_text(label.key), bounded_text(label.value));
      }
    }
    if (whole) break;
  }
  return labels;
}

ProcessMarks ThreadReader::read_process_marks() const {
  uint32_t paused = 0;
  read_remote_value(thread_.tid, process_paused_, paused);
  return {read_labels(process_labels_), paused != 0};
}

std::string explain_refused_reading() {
  const Descriptor yama(open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC));
  char scope = '0';
  if (yama && read(yama.get(), &scope, 1) == 1 && scope >= '2') {
    return std::string("kernel.yama.ptrace_scope is ") + scope +
           ", and reading a waiting thread needs 0 or 1";
  }
  return "the kernel refuses to let the collector read the process, which may be non-dumpable, another "
         "user's or "
         "under a seccomp filter";
}

}  // namespace prof
