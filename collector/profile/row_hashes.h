// What an Interner needs to hold a profile's rows.
#pragma once

#include <tuple>

#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

inline size_t hash_value(const Metric& row) {
  return boost::hash_value(std::tie(row.name, row.title, row.includes));
}
inline size_t hash_value(const Module& row) { return boost::hash_value(std::tie(row.path, row.build_id)); }

inline size_t hash_value(const Function& row) {
  return boost::hash_value(
      std::tie(row.name, row.signature, row.file, row.line, row.module, row.start, row.size, row.unit));
}

inline size_t hash_value(const SourceFrame& row) {
  return boost::hash_value(std::tie(row.function, row.file, row.line));
}
inline size_t hash_value(const Location& row) {
  return boost::hash_value(std::tie(row.module, row.address, row.frames));
}
inline size_t hash_value(StackNode node) { return uint64_t{node.parent} << 32U | node.location; }

using StackTable = Interner<StackNode>;

}  // namespace prof::inline profile
