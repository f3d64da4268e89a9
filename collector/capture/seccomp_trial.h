#pragma once

#include <cstdint>

namespace prof {

// For shared::Session. The program inherits our seccomp filters, so a child of ours tries on them the calls
// with which the handler reads stacks.
uint64_t count_tried_filters();

}  // namespace prof
