// The frames, stacks and names of a profile that has been read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/analysis/frame_fold.h"
#include "collector/profile/profile.h"

namespace prof::analysis {

// One level of inlining at a location.
struct Frame {
  const SourceFrame& source;
  LocationId location;
  uint32_t inline_depth;  // 0 for the physical function
};

FrameKind frame_kind(const Profile& profile, const Frame& frame);

// The function that holds the instruction at the stack's leaf, rather than one inlined into it.
const Function& physical_function(const Profile& profile, StackId stack);

// Shows `visit` the frames that the fold leaves, leaf first and inline frames included, while it returns
// true.
template <class Visit>
void visit_frames(const Profile& profile, StackId stack, const FrameFold& fold, Visit visit) {
  const FrameFold::Rule rule = fold.rule_of(stack);
  for (StackId node = stack; node != kNone; node = profile.stacks[node].parent) {
    const LocationId location = profile.stacks[node].location;
    const std::vector<SourceFrame>& frames = profile.locations[location].frames;
    for (auto depth = static_cast<uint32_t>(frames.size()); depth-- > 0;) {
      if (fold.shows(rule, node, depth) && !visit(Frame{frames[depth], location, depth})) return;
    }
  }
}
std::vector<const SourceFrame*> frames_of(const Profile& profile, StackId stack, const FrameFold& fold = {});
// For each stack, the first of those.
std::vector<const SourceFrame*> shown_leaves(const Profile& profile, const FrameFold& fold);

// Whether it stands for frames that could not be unwound or read.
bool marks_unknown_frames(const Function& function);

int64_t total_value(std::span<const Sample> samples);

// File names without their folder, not yet made safe. That of kNone is empty.
std::string_view module_name(const Profile& profile, ModuleId module);
std::string_view process_name(const Process& process);
// What tells the processes of one program apart: the title, or else that name.
std::string_view process_title(const Process& process);

// The ever longer endings of a source path: "a.c", "lib/a.c", "/src/lib/a.c". Compilers spell one header's
// path in many ways, so it is normalised.
std::vector<std::string> path_endings(std::string_view file);

// The thread's own name, or else its program's.
std::string_view thread_name(const Profile& profile, const Thread& thread);

inline const std::string& full_signature(const Function& function) {
  return function.signature.empty() ? function.name : function.signature;
}

}  // namespace prof::analysis
