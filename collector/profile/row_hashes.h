// What an Interner needs to hold a profile's rows.
#pragma once

#include <tuple>

#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

// Boost's own hash of a string takes a byte at a time.
template <class... Fields>
size_t hash_of(const Fields&... fields) {
  return boost::hash_value(std::tuple(std::hash<Fields>()(fields)...));
}

inline size_t hash_value(const Metric& row) { return hash_of(row.name, row.title, row.includes); }
inline size_t hash_value(const Module& row) { return hash_of(row.path, row.build_id); }
inline size_t hash_value(const Function& row) {
  return hash_of(row.name, row.signature, row.file, row.line, row.module, row.start, row.size, row.unit);
}
inline size_t hash_value(const SourceFrame& row) { return hash_of(row.function, row.file, row.line); }
inline size_t hash_value(const Location& row) {
  return hash_of(row.module, row.address, boost::hash_value(row.frames));
}

}  // namespace prof::inline profile
