#include "preload/process/memory_counts.h"

#include "preload/process/proc_files.h"
#include "preload/process/threads.h"

namespace prof {
namespace {

uint64_t g_earlier_peak_bytes;

shared::MemoryCounts ask_kernel() {
  rusage usage{};
  if (!g_process.has_untried_filters) sys(SYS_getrusage, RUSAGE_SELF, &usage);
  return shared::memory_counts_of(usage);
}

[[gnu::noinline]] uint64_t peak_of_this_image() {
  return number_in_file("/proc/thread-self/status", "VmHWM:\t") << 10;
}

}  // namespace

void note_memory_of_earlier_images() { g_earlier_peak_bytes = ask_kernel().peak_resident_bytes; }

// getrusage's peak goes on across exec. /proc's does not, but takes longer, and more stack than a signal
// handler or a coroutine may have.
shared::MemoryCounts read_memory_counts() {
  shared::MemoryCounts counts = ask_kernel();
  if (counts.peak_resident_bytes > (g_process.number == 0 ? g_earlier_peak_bytes : 0)) return counts;
  const bool on_own_stack = t_thread != nullptr && t_thread->stack.extent.contains(address_of(&counts));
  counts.peak_resident_bytes = on_own_stack ? peak_of_this_image() : 0;
  return counts;
}

}  // namespace prof
