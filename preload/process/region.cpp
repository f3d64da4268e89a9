#include "preload/process/region.h"

#include <fcntl.h>

#include <cerrno>

#include "preload/process/heap.h"
#include "preload/process/resources.h"

namespace prof {
namespace {

using shared::RegionGeometry;

// The largest that RLIMIT_AS and RLIMIT_FSIZE allow is taken. A ring's size costs address space only.
constexpr RegionGeometry kGeometries[] = {
    {shared::kMaxSlots, 1 << 20, shared::kUsualRingBytes, shared::kMaxFreePlaces / 4},
    {256, 64 << 10, 256 << 10, 64 << 10},
    {64, 8 << 10, 32 << 10, 4 << 10},
};

// Frequent heap samples need more places, and fill the usual ring while the collector reads one large
// program's unwind rules.
RegionGeometry fit_to_session(RegionGeometry geometry) {
  constexpr uint64_t kLeastUsualInterval = 4096;
  const uint64_t interval = is_heap_build() ? g_process.session.heap_interval : 0;
  if (interval == 0) geometry.free_places = 0;
  if (interval != 0 && interval < kLeastUsualInterval &&
      geometry.sample_ring_bytes == shared::kUsualRingBytes) {
    geometry.sample_ring_bytes = shared::kMaxRingBytes;
    geometry.free_places = shared::kMaxFreePlaces;
  }
  return geometry;
}

// Gives the address, or -errno.
long map_part(long file, uint64_t offset, uint64_t size) {
  const long address =
      sys(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, offset);
  if (address >= 0) mark_sparse(address, size);
  return address;
}

uint64_t free_queue_bytes() { return shared::FreeQueue::bytes_for(g_process.geometry.free_places); }

// The first mapping holds slot 0's rings too.
uint64_t first_mapping_bytes() { return g_process.geometry.slot_offset(1); }

// mremap from a length of 0 makes a second mapping of the same file, and may make it longer.
char* map_rings(uint32_t slot) {
  const uint64_t offset = g_process.geometry.slot_offset(slot);
  if (slot == 0) return to_pointer(address_of(g_process.region) + offset);
  // After mlockall the new mapping would be locked as well, and so filled from end to end.
  if (sys(SYS_munlock, g_process.region, first_mapping_bytes()) < 0) return nullptr;
  const long whole =
      sys(SYS_mremap, g_process.region, 0, offset + g_process.geometry.slot_bytes(), MREMAP_MAYMOVE);
  if (whole < 0) return nullptr;
  sys(SYS_munmap, whole, offset);
  return to_pointer(whole + offset);
}

bool claim_bit(uint32_t& slot) {
  for (uint32_t word = 0; word < g_process.geometry.slot_count / 64; ++word) {
    std::atomic<uint64_t>& used = g_process.region->used[word];
    for (uint64_t bits = used.load(std::memory_order_relaxed); ~bits != 0;) {
      const int index = __builtin_ctzll(~bits);
      const uint64_t bit = uint64_t{1} << index;
      bits = used.fetch_or(bit, std::memory_order_acquire);
      slot = word * 64 + index;
      if ((bits & bit) == 0) return true;
    }
  }
  return false;
}

}  // namespace

bool is_address_space_limited() {
  return soft_limit(RLIMIT_AS) != RLIM_INFINITY || soft_limit(RLIMIT_DATA) != RLIM_INFINITY;
}

long create_region() {
  // Growing a file past the limit would raise SIGXFSZ.
  const uint64_t file_limit = soft_limit(RLIMIT_FSIZE);
  const RegionGeometry* geometry = kGeometries + (soft_limit(RLIMIT_AS) != RLIM_INFINITY ? 1 : 0);
  while (fit_to_session(*geometry).file_bytes() > file_limit) {
    if (++geometry == std::end(kGeometries)) return -EFBIG;
  }
  g_process.geometry = fit_to_session(*geometry);

  // `prof dump` finds the collector by this name in /proc/PID/maps.
  char name[] = "prof-0123456789abcdef";
  shared::write_hex(g_process.session.name, name + sizeof "prof");
  const long fd = sys(SYS_memfd_create, +name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd < 0) return fd;
  long result = sys(SYS_ftruncate, fd, g_process.geometry.file_bytes());
  if (result == 0) result = sys(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
  if (result == 0) result = map_part(fd, 0, first_mapping_bytes());
  if (result < 0) {
    sys(SYS_close, fd);
    return result;
  }
  g_process.region = to_pointer<shared::RegionHeader>(result);
  const long queue =
      free_queue_bytes() != 0 ? map_part(fd, g_process.geometry.free_queue_offset(), free_queue_bytes()) : -1;
  if (queue >= 0)
    g_process.frees = {to_pointer<shared::FreeQueueHeader>(queue), g_process.geometry.free_places};
  return fd;
}

void destroy_region() {
  sys(SYS_munmap, g_process.region, first_mapping_bytes());
  g_process.region = nullptr;
  if (g_process.frees.header != nullptr) sys(SYS_munmap, g_process.frees.header, free_queue_bytes());
}

shared::ThreadSlot* claim_slot(ThreadState& thread, char*& mapping) {
  uint32_t index = 0;
  if (!claim_bit(index)) return nullptr;
  char* rings = map_rings(index);
  if (rings == nullptr) {
    g_process.region->used[index / 64].fetch_and(~(uint64_t{1} << index % 64), std::memory_order_release);
    return nullptr;
  }
  mapping = index == 0 ? nullptr : rings;
  const RegionGeometry& geometry = g_process.geometry;
  shared::ThreadSlot* slot = shared::slots_of(g_process.region) + index;
  thread.events = {&slot->events, rings, geometry.event_ring_bytes};
  thread.samples = {&slot->samples, rings + geometry.event_ring_bytes, geometry.sample_ring_bytes};
  thread.stack.outline = reinterpret_cast<const shared::OutlineWord*>(rings + geometry.outline_offset());
  return slot;
}

void unmap_rings(char* mapping) {
  if (mapping != nullptr) sys(SYS_munmap, mapping, g_process.geometry.slot_bytes());
}

}  // namespace prof
