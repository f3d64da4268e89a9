#include "collector/capture/shared_region.h"

#include <linux/futex.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include <climits>
#include <cstring>

#include "collector/base/regular_file.h"

namespace prof::capture {
namespace {

bool within_limits(const shared::RegionGeometry& geometry) {
  const auto is_ring_size = [](uint32_t bytes) {
    return std::has_single_bit(bytes) && bytes >= shared::kMinPageBytes && bytes <= shared::kMaxRingBytes;
  };
  return geometry.slot_count != 0 && geometry.slot_count % 64 == 0 &&
         geometry.slot_count <= shared::kMaxSlots && is_ring_size(geometry.event_ring_bytes) &&
         is_ring_size(geometry.sample_ring_bytes) &&
         (geometry.free_places == 0 ||
          (std::has_single_bit(geometry.free_places) && geometry.free_places <= shared::kMaxFreePlaces));
}

// A file that shrinks, or one on huge pages that run out, would end the collector with SIGBUS.
bool is_safe_to_map(const Descriptor& file) {
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct statfs mount {};
  return seals >= 0 && (seals & F_SEAL_SHRINK) != 0 && fstatfs(file.get(), &mount) == 0 &&
         mount.f_type == TMPFS_MAGIC;
}

}  // namespace

std::optional<SharedRegion> SharedRegion::open(Descriptor file, const shared::RegionGeometry& geometry) {
  struct stat status {};
  if (!within_limits(geometry) || !is_safe_to_map(file) || fstat(file.get(), &status) != 0 ||
      static_cast<uint64_t>(status.st_size) < geometry.file_bytes()) {
    return std::nullopt;
  }
  SharedRegion region;
  region.geometry_ = geometry;
  region.inode_ = status.st_ino;
  // A lock on the program's open file lasts as long as any mapping made from it, in forks too. So lock that
  // one, and keep another: when ours can take the lock, the program's mappings are all gone.
  Descriptor own = reopen(file, O_RDWR);
  region.tracks_mappers_ = own && flock(file.get(), LOCK_SH | LOCK_NB) == 0;
  region.file_ = own ? std::move(own) : std::move(file);
  region.control_ = map_shared(region.file_, 0, geometry.control_bytes(), PROT_READ | PROT_WRITE);
  if (!region.control_) return std::nullopt;
  if (geometry.free_places == 0) return region;
  SharedMapping queue =
      map_shared(region.file_, geometry.free_queue_offset(),
                 shared::FreeQueue::bytes_for(geometry.free_places), PROT_READ | PROT_WRITE);
  if (!queue) return std::nullopt;
  region.frees_ = std::make_shared<FreeReader>(std::move(queue), geometry.free_places);
  return region;
}

SharedMapping SharedRegion::map_rings(uint32_t index) const {
  return map_shared(file_, geometry_.slot_offset(index), geometry_.slot_bytes(), PROT_READ);
}

void SharedRegion::publish_outline(uint32_t index, uint32_t generation,
                                   std::span<const shared::OutlineWord> words) const {
  words = words.first(std::min<size_t>(words.size(), geometry_.outline_capacity()));
  slot(index).outline.store({}, std::memory_order_relaxed);
  // Pairs with the handler's fence: whoever sees one of the new words also sees that the old ones are
  // withdrawn.
  std::atomic_thread_fence(std::memory_order_release);
  const auto offset = static_cast<off_t>(geometry_.slot_offset(index) + geometry_.outline_offset());
  const bool written =
      pwrite(file_.get(), words.data(), words.size_bytes(), offset) == std::ssize(std::as_bytes(words));
  slot(index).outline.store({generation, written ? static_cast<uint32_t>(words.size()) : 0},
                            std::memory_order_release);
}

std::optional<uint32_t> SharedRegion::publish_interpreter(const shared::InterpreterLayout& layout) {
  const auto index = static_cast<uint32_t>(std::ranges::find(interpreters_, layout) - interpreters_.begin());
  if (index < interpreters_.size()) return index;
  if (index == shared::kMaxLayouts) return std::nullopt;
  header().interpreters[index] = interpreters_.emplace_back(layout);
  header().interpreter_count.store(index + 1, std::memory_order_release);
  return index;
}

void SharedRegion::free_slot(uint32_t index, bool release_memory) {
  if (release_memory) {
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(geometry_.slot_offset(index)), static_cast<off_t>(geometry_.slot_bytes()));
  }
  std::memset(static_cast<void*>(&slot(index)), 0, sizeof(shared::ThreadSlot));
  const uint64_t others = ~(uint64_t{1} << index % 64);
  known_[index / 64] &= others;
  header().used[index / 64].fetch_and(others, std::memory_order_release);
}

std::optional<bool> SharedRegion::in_use() const {
  if (!tracks_mappers_) return std::nullopt;
  return flock(file_.get(), LOCK_EX | LOCK_NB) != 0;
}

void SharedRegion::announce_complete_file(std::string_view failure) const {
  failure.copy(header().failure, sizeof header().failure - 1);
  header().file_complete.store(1, std::memory_order_release);
  syscall(SYS_futex, &header().file_complete, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace prof::capture
