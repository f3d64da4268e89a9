// Puts wrappers in front of the functions that we do not export, where an allocator other than libc's has
// them.
#pragma once

#include <link.h>

#include <span>

#include "preload/heap/functions.h"

namespace prof::heap {

// At start-up. False if some memory could not be written, so that frees might go unseen.
bool redirect_functions(const dl_phdr_info& allocator, std::span<const Call, kFunctionCount> wrappers);

}  // namespace prof::heap
