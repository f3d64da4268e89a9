// Passes on to the collector the unwind information that a program registers for its generated code.
#include "preload/handler/machine.h"
#include "preload/handler/memory.h"
#include "preload/process/events.h"
#include "preload/process/loaded_module.h"
#include "preload/process/rebinding.h"
#include "preload/wrappers/versioned.h"

namespace prof {
namespace {

// The function that the loader would have given the caller. libgcc_s can come and go, and a library may bring
// a copy or a rival of its own, so this is not cached.
void call_next(const char* name, void* frames, const void* caller) {
  dl_phdr_info calling{};
  for_each_module([&](const dl_phdr_info& module) {
    if (code_of(module).contains(address_of(caller))) calling = module;
    return calling.dlpi_phdr != nullptr;
  });
  uint64_t function = 0;
  uint32_t index = 0;
  for_each_module([&](const dl_phdr_info& module) {
    const bool is_global = index++ < first_module_count();
    const DynamicSection dynamic(module);
    const ElfW(Sym)* symbol = dynamic.find(name);
    if (symbol == nullptr) return false;
    const bool is_meant = is_global || DynamicSection(calling).needs(dynamic.soname());
    if (function == 0 || is_meant) function = module.dlpi_addr + symbol->st_value;
    return is_meant;
  });
  if (function != 0) reinterpret_cast<void (*)(void*)>(to_pointer(function))(frames);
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
bool has_room_for_event() {
  return is_active() && t_thread != nullptr && t_thread->slot != nullptr && !t_thread->events.is_half_full();
}

void announce_frames(uint64_t key) {
  if (!has_room_for_event()) return;
  const AddressRange extent = extent_of_frames(key, g_process.geometry.event_ring_bytes / 4);
  if (extent.size() == 0) return;
  const EventSpace space(shared::RecordType::frames, sizeof(shared::FramesRecord) + extent.size());
  if (space.data() == nullptr) return;
  const uint64_t size =
      read_memory(space.data() + sizeof(shared::FramesRecord), extent.low, extent.size(), Expect::anything);
  *reinterpret_cast<shared::FramesRecord*>(space.data()) = {{}, now_ns(), key, extent.low, size};
}

void withdraw_frames(uint64_t key) {
  if (has_room_for_event())
    write_event(shared::RecordType::frames, shared::FramesRecord{.time_ns = now_ns(), .key = key});
}

}  // namespace
}  // namespace prof

PROF_EXPORT void prof_versioned___register_frame(void* frames) {
  prof::call_next("__register_frame", frames, __builtin_return_address(0));
  prof::announce_frames(prof::address_of(frames));
}
PROF_EXPORT_VERSION(__register_frame, PROF_LIBGCC_VERSION);

PROF_EXPORT void prof_versioned___deregister_frame(void* frames) {
  prof::withdraw_frames(prof::address_of(frames));
  prof::call_next("__deregister_frame", frames, __builtin_return_address(0));
}
PROF_EXPORT_VERSION(__deregister_frame, PROF_LIBGCC_VERSION);
