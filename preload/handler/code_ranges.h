// Where the code of the loaded modules lies. It only tells the handler which words look like return
// addresses, so an answer may be out of date, or wrong while a module is being added.
#pragma once

#include <cstdint>

#include "preload/handler/state.h"

namespace prof {

// One thread at a time may call this.
void add_code_range(AddressRange code);

bool looks_like_code(uint64_t word);

}  // namespace prof
