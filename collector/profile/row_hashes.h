// What an Interner needs to hold a profile's rows. Each hashes the fields that usually differ.
#pragma once

#include <tuple>

#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

inline size_t hash_value(const Metric& metric) { return boost::hash_value(metric.name); }
inline size_t hash_value(const Module& module) { return boost::hash_value(module.path); }

inline size_t hash_value(const Function& function) {
  return boost::hash_value(std::tie(function.name, function.signature, function.module, function.start));
}

inline size_t hash_value(const SourceFrame& frame) { return uint64_t{frame.function} << 32U | frame.line; }

inline size_t hash_value(const Location& location) {
  return boost::hash_value(std::tie(location.address, location.frames));
}

inline size_t hash_value(StackNode node) { return uint64_t{node.parent} << 32U | node.location; }

using StackTable = Interner<StackNode>;

}  // namespace prof::inline profile
