// Walking the stacks of a profile that has been read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

// Calls visit(const Location&, const SourceFrame&) for each frame, inline ones included, leaf first.
template <class Visit>
void for_each_frame(const Profile& profile, StackId stack, Visit visit) {
  for (; stack != kNone; stack = profile.stacks[stack].parent) {
    const Location& location = profile.locations[profile.stacks[stack].location];
    for (size_t level = location.frames.size(); level-- > 0;) visit(location, location.frames[level]);
  }
}

// Root first, inline frames included.
std::vector<FunctionId> stack_functions(const Profile& profile, StackId stack);

// For each stack, the weight of the samples that have exactly that stack.
std::vector<int64_t> stack_weights(const Profile& profile, std::span<const Sample> samples);

// Turns such weights into those of each stack together with all that extend it.
std::vector<int64_t> cumulative_weights(const Profile& profile, std::vector<int64_t> weights);

// For each stack, whether it is that of one of the samples, or a part of it.
std::vector<bool> used_stacks(const Profile& profile, std::span<const Sample> samples);

// For each stack, whether it starts with Marker::truncated.
std::vector<bool> truncated_stacks(const Profile& profile);

int64_t total_weight(std::span<const Sample> samples);

// File names without their folder, not yet made safe. That of kNone is empty.
std::string_view module_name(const Profile& profile, ModuleId module);
std::string_view process_name(const Process& process);

// The thread's own name, or else its program's.
std::string_view thread_name(const Profile& profile, const Thread& thread);

inline const std::string& full_signature(const Function& function) {
  return function.signature.empty() ? function.name : function.signature;
}

}  // namespace prof
