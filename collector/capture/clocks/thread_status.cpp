#include "collector/capture/clocks/thread_status.h"

#include <dirent.h>
#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <iterator>
#include <memory>
#include <sstream>

#include "collector/capture/clocks/scheduler_counts.h"
#include "collector/capture/process_files.h"
#include "collector/capture/system_clocks.h"
#include "preload/shared/session.h"

namespace prof {
namespace {

std::string read_thread_file(const ThreadAddress& thread, const char* name) {
  return read_process_file(thread.pid, fmt::format("task/{}/{}", thread.tid, name));
}

// The rest of the line that starts with `label`, which starts with a newline.
std::string_view status_field(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find('\n'));
}

uint64_t leading_number(std::string_view text, int base = 10) {
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

bool holds_sample_signal(std::string_view mask) {
  return (leading_number(mask, 16) >> (shared::kSampleSignal - 1) & 1) != 0;
}

}  // namespace

std::optional<ThreadStatus> parse_thread_status(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::string_view ids = status_field(text, "\nNSpid:");
  const std::string_view queue = status_field(text, "\nSigQ:\t");     // "queued/limit"
  const std::string_view caught = status_field(text, "\nSigCgt:\t");  // gVisor does not say
  const uint64_t limit = std::min<uint64_t>(leading_number(queue.substr(queue.find('/') + 1)), INT32_MAX);
  return ThreadStatus{static_cast<pid_t>(leading_number(ids.substr(ids.rfind('\t') + 1))),
                      holds_sample_signal(status_field(text, "\nSigBlk:\t")),
                      caught.empty() || holds_sample_signal(caught),
                      std::max<uint64_t>(leading_number(status_field(text, "\nSeccomp_filters:\t")),
                                         status_field(text, "\nSeccomp:\t") == "2" ? 1 : 0),
                      static_cast<int64_t>(limit - leading_number(queue))};
}

std::optional<ThreadStat> parse_thread_stat(std::string_view text) {
  constexpr uint64_t kIoWorkerFlag = 0x10;  // PF_IO_WORKER
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  std::istringstream rest{std::string(text.substr(close + 1))};
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  if (fields.size() < 13) return std::nullopt;
  const auto ticks_ns = [](const std::string& ticks) {
    return static_cast<int64_t>(leading_number(ticks)) * (kSecondNs / sysconf(_SC_CLK_TCK));
  };
  return ThreadStat{std::string(text.substr(open + 1, close - open - 1)), fields[0][0],
                    (leading_number(fields[6]) & kIoWorkerFlag) != 0, ticks_ns(fields[11]),
                    ticks_ns(fields[12])};
}

std::optional<ThreadStatus> read_thread_status(const ThreadAddress& thread) {
  return parse_thread_status(read_thread_file(thread, "status"));
}

std::optional<ThreadStat> read_thread_stat(const ThreadAddress& thread) {
  return parse_thread_stat(read_thread_file(thread, "stat"));
}

std::optional<int64_t> read_thread_cpu_ns(const ThreadAddress& thread) {
  if (const auto counts = read_scheduler_counts(open_thread_file(thread, "schedstat")))
    return counts->running_ns;
  const std::optional<ThreadStat> stat = read_thread_stat(thread);
  return stat ? std::optional(stat->user_ns + stat->kernel_ns) : std::nullopt;
}

std::vector<pid_t> list_threads(pid_t pid) {
  std::vector<pid_t> tids;
  // std::filesystem's iterator ends the process if memory runs out.
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir(fmt::format("/proc/{}/task", pid).c_str()),
                                                  closedir);
  while (const dirent* entry = tasks ? readdir(tasks.get()) : nullptr) {
    if (const auto tid = static_cast<pid_t>(leading_number(entry->d_name))) tids.push_back(tid);
  }
  return tids;
}

std::vector<pid_t> list_children(const ThreadAddress& thread) {
  std::istringstream list(read_thread_file(thread, "children"));
  return {std::istream_iterator<pid_t>(list), {}};
}

}  // namespace prof
