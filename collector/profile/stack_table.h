#pragma once

#include <cstddef>
#include <cstdint>

#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof {

inline size_t hash_value(StackNode node) { return uint64_t{node.parent} << 32U | node.location; }

using StackTable = Interner<StackNode>;

}  // namespace prof
