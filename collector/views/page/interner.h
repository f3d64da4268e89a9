#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace prof {

// Numbers distinct values in the order they are first seen.
template <class Value>
class PageInterner {
 public:
  uint32_t id(const Value& value) {
    const auto [entry, is_new] = ids_.try_emplace(value, static_cast<uint32_t>(values_.size()));
    if (is_new) values_.push_back(value);
    return entry->second;
  }

  const std::vector<Value>& values() const { return values_; }

 private:
  std::map<Value, uint32_t> ids_;
  std::vector<Value> values_;
};

}  // namespace prof
