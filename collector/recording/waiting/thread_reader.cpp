#include "collector/recording/waiting/thread_reader.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "collector/base/proc.h"
#include "preload/shared/labels.h"

namespace prof::recording {
namespace {

// A leaf function may keep data this far below the stack pointer.
constexpr uint64_t kLeafScratchBytes = 128;
// A stack that is not the thread's own has no known end. Few coroutines go deeper than this.
constexpr uint64_t kWaitingForeignBytes = 128 << 10;
// Words of any other stack cost a system call each, so this many take some 20 ms.
constexpr int64_t kMaxFurtherWords = 16 << 10;
constexpr int64_t kBytesLikeOneRead = 4096;

template <class Value>
bool read_remote_value(pid_t tid, uint64_t address, Value& value) {
  return address != 0 &&
         read_process_memory(tid, address, std::as_writable_bytes(std::span(&value, 1))) == sizeof value;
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
  while (line.rfind(" 0x") != std::string_view::npos) at.first_argument = take_last_address(line);
  return at;
}

ThreadReader::ThreadReader(const capture::ThreadAddress& thread, const shared::ThreadSlot& slot,
                           bool keep_files_open)
    : thread_(thread),
      stack_low_(slot.stack_low),
      stack_top_(slot.stack_top),
      thread_data_(slot.thread_data),
      process_labels_(slot.process_labels),
      process_paused_(slot.process_paused),
      keep_files_open_(keep_files_open) {}

std::optional<capture::SchedulerCounts> ThreadReader::counts() {
  if (!keep_files_open_) return capture::read_scheduler_counts(thread_.open_file("schedstat"));
  if (!schedstat_) schedstat_ = thread_.open_file("schedstat");
  return capture::read_scheduler_counts(schedstat_);
}

ThreadReader::Status ThreadReader::read_blocked(const capture::SchedulerCounts& before,
                                                std::vector<std::byte>& buffer, BlockedThread& blocked) {
  BlockedAt at;
  if (const Status status = read_position(at); status != Status::blocked) return status;
  blocked.system_call = at.system_call;
  blocked.first_argument = at.first_argument;
  blocked.snapshot = {.registers = unwinding::Registers::from_sp_and_pc(at.sp, at.pc),
                      .stack_top = {stack_top_}};
  if (!read_stack(at.sp, buffer, blocked.snapshot)) return status_of_failed_read();
  blocked.snapshot.read_elsewhere = [tid = thread_.tid, &blocked](uint64_t address, uint64_t& word) {
    return ++blocked.further_words <= kMaxFurtherWords && read_remote_value(tid, address, word);
  };
  if (thread_data_ != 0) blocked.labels = read_labels(thread_data_ + offsetof(shared::ThreadData, labels));
  return counts().value_or(capture::SchedulerCounts{}) == before ? Status::blocked : Status::running;
}

ThreadReader::Status ThreadReader::read_position(BlockedAt& at) {
  if (!syscall_) syscall_ = thread_.open_file("syscall");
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

bool ThreadReader::read_stack(uint64_t sp, std::vector<std::byte>& buffer,
                              unwinding::Snapshot& snapshot) const {
  const bool own_stack = sp >= stack_low_ && sp < stack_top_ && stack_top_ - sp <= shared::kMaxStackBytes;
  // The page below may not be mapped.
  const uint64_t start = sp - std::min(sp % shared::kMinPageBytes, kLeafScratchBytes);
  const uint64_t wanted = own_stack ? stack_top_ - start : kWaitingForeignBytes;
  if (buffer.size() < wanted) buffer.resize(wanted);
  const ssize_t size = read_process_memory(thread_.tid, start, {buffer.data(), wanted});
  unwinding::MemorySpan& copy = own_stack ? snapshot.stack : snapshot.foreign_stacks.emplace_back();
  copy = {{start}, {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}};
  return size >= 0 || errno == EFAULT;
}

std::string ThreadReader::read_labels(uint64_t table) const {
  // Another thread may be writing. An entry is whole if its version is the same in an earlier and a later
  // copy. The kernel orders nothing within one, so the fences pair with the writer's release.
  constexpr int kAttempts = 3;
  std::string labels;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    shared::LabelTable first{};
    shared::LabelTable second{};
    shared::LabelTable third{};
    if (!read_remote_value(thread_.tid, table, first) || first.size == 0) break;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (!read_remote_value(thread_.tid, table, second)) break;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (!read_remote_value(thread_.tid, table, third)) break;
    labels.clear();
    bool whole = true;
    for (uint32_t i = 0; i < std::min(first.size.load(), shared::kMaxLabels); ++i) {
      const uint64_t version = first.entries[i].version;
      const shared::Label& label = second.entries[i].buffers[version & 1];
      if (version != third.entries[i].version) {
        whole = false;
      } else if (label.key[0] != '\0') {
        labels.append(reinterpret_cast<const char*>(&label), sizeof label);
      }
    }
    if (whole) break;
  }
  return labels;
}

int64_t BlockedThread::cost_in_bytes() const {
  const unwinding::MemorySpan& copy =
      snapshot.foreign_stacks.empty() ? snapshot.stack : snapshot.foreign_stacks[0];
  return std::ssize(copy.bytes) + further_words * kBytesLikeOneRead;
}

ProcessMarks ThreadReader::read_process_marks() const {
  uint32_t paused = 0;
  read_remote_value(thread_.tid, process_paused_, paused);
  return {read_labels(process_labels_), paused != 0};
}

std::optional<shared::ThreadIdentity> ThreadReader::read_identity() const {
  static_assert(offsetof(shared::ThreadData, identity) == 0);
  shared::ThreadIdentity identity{};
  return read_remote_value(thread_.tid, thread_data_, identity) ? std::optional(identity) : std::nullopt;
}

std::string explain_refused_reading() {
  const std::string scope = read_proc_file("/proc/sys/kernel/yama/ptrace_scope").value_or("").substr(0, 1);
  if (scope >= "2")
    return "kernel.yama.ptrace_scope is " + scope + ", and reading a waiting thread needs 0 or 1";
  return "the kernel refuses to let the collector read the process, which may be non-dumpable, another "
         "user's or under a seccomp filter";
}

}  // namespace prof::recording
