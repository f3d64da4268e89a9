#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"
#include "collector/views/stack_tree.h"

namespace prof {

// The name to show, not yet made safe.
std::string_view shown_name(const Function& function, bool signatures);

// Gives one key to functions that a reader cannot tell apart, such as overloads without their signatures.
// Refers to the profile's strings.
class FunctionKeys {
 public:
  enum class Modules : uint8_t { apart, merged };

  struct Entry {
    std::string_view name;
    std::string_view module;      // empty where modules are merged
    FunctionId function = kNone;  // the first of those that have the key
  };

  FunctionKeys(const Profile& profile, bool signatures, Modules modules = Modules::apart);

  StackTree::Key key(FunctionId function) const { return keys_[function]; }
  StackTree::KeyOf key_of() const {
    return [this](const SourceFrame& frame) { return keys_[frame.function]; };
  }
  const Entry& operator[](StackTree::Key key) const { return entries_[key]; }
  size_t size() const { return entries_.size(); }

 private:
  std::vector<StackTree::Key> keys_;
  std::vector<Entry> entries_;
};

}  // namespace prof
