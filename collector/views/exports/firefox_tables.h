#pragma once

#include <string_view>
#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/base/json_writer.h"

namespace prof::views {

// The stacks of all threads, with a key for each location and depth of inlining.
struct FirefoxStacks {
  FirefoxStacks(const Profile& whole, bool signatures);

  const Profile& profile;
  analysis::FunctionIndex functions;
  std::vector<analysis::Frame> frames;  // by key
  analysis::CallTree tree;
  std::vector<analysis::NodeId> node_of;  // by stack
};

// Writes the stack, frame, function and resource tables of one thread as fields of its object: in this
// version of the format each thread has its own. Returns the row of each sample's stack.
std::vector<uint32_t> write_firefox_tables(JsonWriter& json, const FirefoxStacks& stacks,
                                           const std::vector<const Sample*>& samples,
                                           Interner<std::string_view>& strings);

// A column of `length` equal values, given as JSON.
void write_constant_column(JsonWriter& json, std::string_view name, size_t length, std::string_view value);

}  // namespace prof::views
