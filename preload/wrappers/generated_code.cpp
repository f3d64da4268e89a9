// Passes on to the collector the unwind information that a program registers for its generated code.
#include "preload/handler/machine.h"
#include "preload/handler/memory.h"
#include "preload/process/events.h"
#include "preload/process/lifetime.h"
#include "preload/process/loaded_module.h"
#include "preload/process/rebinding.h"
#include "preload/wrappers/versioned.h"

namespace prof {
namespace {

using FramesFunction = void (*)(void*);

// Racing threads store the same value, and it orders nothing.
std::atomic<FramesFunction> g_register_frame;
std::atomic<FramesFunction> g_deregister_frame;

// The function that the loader would have given the caller. A libgcc_s that came with dlopen can go again,
// and another library may bring a copy or a rival of its own, so only one that was there from the start is
// kept.
FramesFunction find_next(const char* name, std::atomic<FramesFunction>& kept, const void* caller) {
  FramesFunction function = kept.load(std::memory_order_relaxed);
  if (function != nullptr) return function;
  dl_phdr_info calling{};
  for_each_module([&](const dl_phdr_info& module) {
    if (code_of(module).contains(address_of(caller))) calling = module;
    return calling.dlpi_phdr != nullptr;
  });
  uint32_t index = 0;
  for_each_module([&](const dl_phdr_info& module) {
    const bool is_global = index++ < first_module_count();
    const DynamicSection dynamic(module);
    const ElfW(Sym)* symbol = dynamic.find(name);
    if (symbol == nullptr) return false;
    const bool is_meant = is_global || DynamicSection(calling).needs(dynamic.soname());
    if (function == nullptr || is_meant)
      function = reinterpret_cast<FramesFunction>(to_pointer(module.dlpi_addr + symbol->st_value));
    if (is_global) kept.store(function, std::memory_order_relaxed);
    return is_meant;
  });
  return function != nullptr ? function : [](void*) {};
}

// The entries up to the one of length 0, and the CIE that the first refers to. Empty past the limit.
AddressRange extent_of_frames(uint64_t first, uint64_t limit) {
  AddressRange extent{first, first};
  uint32_t words[128];
  for (uint64_t from = 0, size = 0; extent.size() <= limit;) {
    if (extent.high + 2 * sizeof(uint32_t) > from + size) {
      from = extent.high;
      words[0] = words[1] = 0;
      size = read_memory(reinterpret_cast<char*>(words), from, sizeof words, Expect::anything);
    }
    uint32_t entry[2];  // its length, and the distance back to its CIE
    __builtin_memcpy(entry, reinterpret_cast<char*>(words) + (extent.high - from), sizeof entry);
    if (entry[0] == 0) return extent;
    if (extent.high == first && entry[1] > sizeof(uint32_t)) extent.low = first + sizeof(uint32_t) - entry[1];
    extent.high += sizeof(uint32_t) + entry[0];
  }
  return {};
}

// A program may register thousands at once, and must leave room for the events that nothing can replace.
bool has_room_for_event(uint64_t quarters) {
  return is_active() && t_thread != nullptr && t_thread->slot != nullptr &&
         t_thread->events.used_parts(4) < quarters && !in_borrowed_process();
}

void announce_frames(uint64_t key) {
  if (!has_room_for_event(2)) return;
  const AddressRange extent = extent_of_frames(key, g_process.geometry.event_ring_bytes / 8);
  if (extent.size() == 0) return;
  const EventSpace space(shared::RecordType::frames, sizeof(shared::FramesRecord) + extent.size());
  if (space.data() == nullptr) return;
  const uint64_t size =
      read_memory(space.data() + sizeof(shared::FramesRecord), extent.low, extent.size(), Expect::anything);
  *reinterpret_cast<shared::FramesRecord*>(space.data()) = {{}, now_ns(), key, extent.low, size};
}

void withdraw_frames(uint64_t key) {
  if (has_room_for_event(3))
    write_event(shared::RecordType::frames, shared::FramesRecord{.time_ns = now_ns(), .key = key});
}

}  // namespace
}  // namespace prof

PROF_EXPORT void prof_versioned___register_frame(void* frames) {
  prof::ensure_started();
  prof::find_next("__register_frame", prof::g_register_frame, __builtin_return_address(0))(frames);
  prof::announce_frames(prof::address_of(frames));
}
PROF_EXPORT_VERSION(__register_frame, PROF_LIBGCC_VERSION);

PROF_EXPORT void prof_versioned___deregister_frame(void* frames) {
  prof::withdraw_frames(prof::address_of(frames));
  prof::find_next("__deregister_frame", prof::g_deregister_frame, __builtin_return_address(0))(frames);
}
PROF_EXPORT_VERSION(__deregister_frame, PROF_LIBGCC_VERSION);
