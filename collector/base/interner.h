#pragma once

#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <utility>
#include <vector>

namespace prof::inline base {

// Numbers distinct values from 0, in the order they are first seen. Beside the values it takes 8 to 16 bytes
// for each. A struct needs operator== and a hash_value() that argument-dependent lookup finds.
template <class Value>
class Interner {
 public:
  struct Entry {
    uint32_t id;
    bool is_new;
  };

  Entry intern(const Value& value) {
    if (2 * values_.size() >= buckets_.size()) grow();
    uint32_t& id = bucket_for(value);
    if (id != kFree) return {id, false};
    values_.push_back(value);
    id = static_cast<uint32_t>(values_.size() - 1);
    return {id, true};
  }

  uint32_t id(const Value& value) { return intern(value).id; }
  const Value& operator[](uint32_t id) const { return values_[id]; }  // until the next new value
  const std::vector<Value>& values() const& { return values_; }
  std::vector<Value> values() && { return std::move(values_); }
  size_t size() const { return values_.size(); }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  uint32_t& bucket_for(const Value& value) {
    const uint64_t hash = boost::hash<Value>()(value) * 0x9e3779b97f4a7c15U;
    for (size_t index = hash >> (64 - bucket_bits_);; index = (index + 1) & (buckets_.size() - 1)) {
      uint32_t& id = buckets_[index];
      if (id == kFree || values_[id] == value) return id;
    }
  }

  void grow() {
    buckets_.assign(size_t{2} << bucket_bits_, kFree);
    ++bucket_bits_;
    for (uint32_t id = 0; id < values_.size(); ++id) bucket_for(values_[id]) = id;
  }

  std::vector<Value> values_;
  std::vector<uint32_t> buckets_;
  unsigned bucket_bits_ = 3;
};

}  // namespace prof::inline base
