#include "preload/handler/memory.h"

#include <cerrno>

#include "preload/handler/state.h"
#include "preload/handler/system_call.h"

namespace prof {
namespace {

using shared::kMinPageBytes;

long transfer(long call, const iovec* local, uint64_t count, const iovec& remote) {
  if (g_process.has_untried_filters) return -EPERM;
  const long result = sys(call, g_process.pid, local, count, &remote, 1, 0);
  // A main thread that has ended has no memory.
  return result != -ESRCH ? result : sys(call, sys(SYS_gettid), local, count, &remote, 1, 0);
}

uint64_t read_directly(char* out, uint64_t address, uint64_t size) {
  uint64_t done = 0;
  while (done < size && is_page_readable(address + done)) {
    const uint64_t in_page = kMinPageBytes - (address + done) % kMinPageBytes;
    const uint64_t part = size - done < in_page ? size - done : in_page;
    __builtin_memcpy(out + done, to_pointer(address + done), part);
    done += part;
  }
  return done;
}

}  // namespace

uint64_t read_memory(char* out, uint64_t address, uint64_t size, Expect expect) {
  const iovec to = {out, size};
  const iovec from = {to_pointer(address), size};
  // As the local side of a write, memory is read as the thread would: the main stack grows, where a remote
  // read would make the kernel log a warning. Only a remote read gets past a protection key.
  long result = transfer(SYS_process_vm_writev, &from, 1, to);
  if (result < 0) result = transfer(SYS_process_vm_readv, &to, 1, from);
  if (result >= 0) return result;
  return result != -EFAULT && expect == Expect::mapped ? read_directly(out, address, size) : 0;
}

AddressRange find_resident(AddressRange range) {
  if (g_process.has_untried_filters || (g_process.session.flags & shared::kNoMincore) != 0) return {};
  const uint64_t page = g_process.page_bytes;
  const uint64_t start = round_down(range.low, page);
  // Where the mappings end, the call fails and leaves the rest as it is.
  char resident[64] = {};
  uint64_t count = (round_up(range.high, page) - start) / page;
  if (count > sizeof resident) count = sizeof resident;
  sys(SYS_mincore, start, count * page, +resident);
  uint64_t first = 0;
  while (first < count && (resident[first] & 1) == 0) ++first;
  uint64_t end = first;
  while (end < count && (resident[end] & 1) != 0) ++end;
  if (first == end) return {};
  return {first == 0 ? range.low : start + first * page,
          start + end * page < range.high ? start + end * page : range.high};
}

// A remote read refuses a device's memory.
uint64_t read_resident(char* out, AddressRange range) {
  const iovec to = {out, range.size()};
  const long size =
      range.size() != 0 ? transfer(SYS_process_vm_readv, &to, 1, {to_pointer(range.low), range.size()}) : 0;
  return size > 0 ? size : 0;
}

// As the local side of a write, a piece costs some 10 ns. As the remote side of a read, its page would be
// pinned.
bool gather_memory(char* out, uint64_t size, const iovec* pieces, uint64_t count) {
  return transfer(SYS_process_vm_writev, pieces, count, {out, size}) == static_cast<long>(size);
}

long read_pieces(iovec out, const iovec* pieces, uint64_t count) {
  const long result = transfer(SYS_process_vm_writev, pieces, count, out);
  if (result == -EFAULT) return 0;
  if (result >= 0 || g_process.has_threads.load(std::memory_order_relaxed)) return result;
  uint64_t done = 0;
  for (const iovec* piece = pieces; piece != pieces + count; ++piece) {
    const uint64_t size =
        read_directly(static_cast<char*>(out.iov_base) + done, address_of(piece->iov_base), piece->iov_len);
    done += size;
    if (size != piece->iov_len) break;
  }
  return static_cast<long>(done);
}

Access choose_access(uint64_t low, uint64_t high, char* scratch) {
  if (g_process.has_threads.load(std::memory_order_relaxed)) return Access::through_kernel;
  auto* pieces = reinterpret_cast<iovec*>(scratch);
  static_assert(kMostPieces * (sizeof(iovec) + 1) <= kScratchBytes);
  for (uint64_t page = round_down(low, kMinPageBytes); page < high;) {
    uint64_t count = 0;
    for (; count < kMostPieces && page < high; page += kMinPageBytes) pieces[count++] = {to_pointer(page), 1};
    if (!gather_memory(reinterpret_cast<char*>(pieces + count), count, pieces, count))
      return Access::through_kernel;
  }
  return Access::direct;
}

// The kernel reads the new mask before it finds that the request makes no sense.
bool is_page_readable(uint64_t address) {
  constexpr int kNoSuchRequest = -1;
  const uint64_t page = round_down(address, kMinPageBytes);
  return page != 0 && sys(SYS_rt_sigprocmask, kNoSuchRequest, page, nullptr, sizeof(uint64_t)) != -EFAULT;
}

}  // namespace prof
