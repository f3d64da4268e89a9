#include "collector/capture/captured_thread.h"

#include <cstring>

#include "collector/capture/region_reader.h"

namespace prof::capture {

bool CapturedThread::runs_captured_image() const {
  return slot.state.load(std::memory_order_acquire) == shared::SlotState::live && is_before_exec() &&
         process.end_ns == 0;
}

void CapturedThread::find_outer_tid() {
  if (process.outer_pid == 0) return;
  if (!process.is_in_other_pid_namespace()) {
    claim.outer_tid = claim.tid;
    return;
  }
  claim.joined_pid = process.outer_pid;
  if (claim.tid == claim.pid) {
    claim.outer_tid = process.outer_pid;
  } else if (!ending) {
    for (const pid_t tid : list_threads(process.outer_pid)) {
      if (process.inner_tid_of(tid) == claim.tid) claim.outer_tid = tid;
    }
  }
}

void CapturedThread::advance_cpu(int64_t cpu_ns) {
  if (cpu_ns <= latest_cpu_ns) return;
  process.threads_cpu_ns = add_cpu_time(process.threads_cpu_ns, cpu_ns - latest_cpu_ns);
  latest_cpu_ns = cpu_ns;
}

void CapturedThread::take_slot_name() {
  std::string text(slot.name, sizeof slot.name);
  text.resize(std::strlen(text.c_str()));
  if (text != slot_name) name = slot_name = text;
}

void CapturedThread::take_kernel_name() {
  if (claim.outer_tid == 0 || process.end_ns != 0) return;
  std::string text = address().read_file("comm");
  if (text.ends_with('\n')) text.pop_back();
  if (!text.empty()) name = text;
}

void CapturedThread::publish_outline(uint32_t generation, std::span<const shared::OutlineWord> words) const {
  process.region->region().publish_outline(slot_index, generation, words);
}

}  // namespace prof::capture
