// Reads of our own process that cannot fault. Any page of a stack may be unmapped, protected or under a
// protection key, by any thread and at any moment, so the kernel does the reading.
#pragma once

#include <sys/uio.h>

#include <cstdint>

#include "preload/handler/state.h"

namespace prof {

// Where the kernel will not copy for us, memory that should be mapped is probed and then read directly.
enum class Expect : bool { anything, mapped };

// Stops at the first unreadable page, and gives the number of bytes read.
uint64_t read_memory(char* out, uint64_t address, uint64_t size, Expect expect);

// For addresses that are only a guess, which must be read with no effect: no fault that the program serves
// itself, no read from disk and no access to a device. The first gives the first run of pages that are in
// memory, cut to the range and to its first 64 pages. The second reads those.
AddressRange find_resident(AddressRange range);
uint64_t read_resident(char* out, AddressRange range);

inline constexpr uint32_t kMostPieces = 1024;  // UIO_MAXIOV

// Copies many small pieces, one after the other. False unless all `size` bytes were read.
bool gather_memory(char* out, uint64_t size, const iovec* pieces, uint64_t count);

// The same for pieces of the heap, up to the first unreadable page. Gives the number of bytes read, or a
// negative one if the kernel will not copy for us and another thread could unmap them.
long read_pieces(iovec out, const iovec* pieces, uint64_t count);

// Reading directly is several times faster. It is safe where each page of the range has just been read by the
// kernel, and there is no other thread to change that. `scratch` has kScratchBytes.
enum class Access : bool { through_kernel, direct };
Access choose_access(uint64_t low, uint64_t high, char* scratch);

// True also where a seccomp filter forbids finding out.
bool is_page_readable(uint64_t address);

}  // namespace prof
