#include "preload/handler/interpreted_frames.h"

#include <utility>

#include "collector/interpreters/walkers.h"
#include "preload/handler/memory.h"

namespace prof {
namespace {

uint64_t gather_own_memory(void* refused, iovec out, const iovec* pieces, uint32_t count) {
  // A prefetch cannot fault, and the kernel would wait for each miss in turn.
  constexpr uint64_t kCacheLineBytes = 64;
  for (const iovec* piece = pieces; piece != pieces + count; ++piece) {
    for (uint64_t offset = 0; offset < piece->iov_len; offset += kCacheLineBytes)
      __builtin_prefetch(static_cast<const char*>(piece->iov_base) + offset, 0, 2);
  }
  const long size = read_pieces(out, pieces, count);
  if (size < 0) *static_cast<bool*>(refused) = true;
  return size < 0 ? 0 : size;
}

}  // namespace

uint32_t write_interpreted_frames(ThreadState& thread, iovec out) {
  shared::FrameWriter& writer = *thread.frame_writer;
  if (!std::exchange(thread.sampling.has_written_frames, true)) {
    writer.change_thread();
    writer.change_reader();
  }
  bool refused = false;
  writer.begin(gather_own_memory, &refused, out);
  const uint32_t count = g_process.region->interpreter_count.load(std::memory_order_acquire);
  for (uint16_t index = 0; index < count && index < shared::kMaxLayouts; ++index) {
    interpreters::Walkers::write(writer, index, g_process.region->interpreters[index], thread.data.identity);
    if (refused) writer.end_with(shared::ItemKind::broken, shared::Unread::refused);
  }
  return writer.size();
}

}  // namespace prof
