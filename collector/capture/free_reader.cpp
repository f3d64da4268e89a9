#include "collector/capture/free_reader.h"

#include <algorithm>

#include "collector/capture/record_parser.h"
#include "preload/shared/region.h"

namespace prof::capture {

bool FreeReader::take(uint64_t position, std::vector<FreedBlock>& frees) const {
  shared::FreePlace& place = queue_.place(position);
  const uint64_t serial = place.serial.load(std::memory_order_acquire);
  if (serial == 0) return false;
  const int64_t time_ns = place.time_ns.load(std::memory_order_relaxed);
  place.serial.store(0, std::memory_order_relaxed);
  frees.push_back({position, serial, is_plausible_time(time_ns) ? time_ns : 0});
  return true;
}

void FreeReader::read_until(uint64_t position, std::vector<FreedBlock>& frees) {
  std::erase_if(unwritten_,
                [&](uint64_t late) { return take(late, frees) || tail_ - late > place_count() / 4; });
  const uint64_t head = queue_.header->head.load(std::memory_order_acquire);
  const uint64_t end = std::min({std::max(position, marked_), head, tail_ + place_count()});
  for (; tail_ < end; ++tail_) {
    if (!take(tail_, frees) && unwritten_.size() < shared::kMaxSlots) unwritten_.push_back(tail_);
  }
  give_back_pages();
}

// Or the program would in time have the whole queue resident. Writers can pass the head by half of the
// places.
void FreeReader::give_back_pages() {
  constexpr uint64_t kPlaces = (64 << 10) / sizeof(shared::FreePlace);
  if (place_count() < 8 * kPlaces) return;
  const uint64_t end = unwritten_.empty() ? tail_ : unwritten_.front();
  for (; given_back_ + kPlaces <= end; given_back_ += kPlaces) {
    const bool may_be_reached =
        queue_.header->head.load(std::memory_order_relaxed) - given_back_ > place_count() / 3;
    if (!may_be_reached)
      madvise(&queue_.place(given_back_), kPlaces * sizeof(shared::FreePlace), MADV_REMOVE);
  }
}

}  // namespace prof::capture
