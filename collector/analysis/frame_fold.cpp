#include "collector/analysis/frame_fold.h"

#include "collector/analysis/frames.h"
#include "collector/analysis/name_search.h"
#include "collector/analysis/own_code.h"

namespace prof::analysis {

FrameFold::FrameFold(const Profile& profile, const Selection& selection,
                     std::span<const std::string> patterns)
    : interpreter_(profile, selection, patterns), hides_inlined_(selection.hide_inlined), profile_(&profile) {
  if (selection.own_code) find_own_code(selection, patterns);
}

void FrameFold::find_own_code(const Selection& selection, std::span<const std::string> patterns) {
  const Profile& profile = *profile_;
  // Frames that are unknown may be the user's, so their markers stay.
  std::vector<bool> always_kept;
  always_kept.reserve(profile.functions.size());
  for (const Function& function : profile.functions) always_kept.push_back(marks_unknown_frames(function));
  for (const std::string& pattern : patterns) {
    const std::vector<bool> matched = match_functions(profile, pattern);
    for (FunctionId id = 0; id < matched.size(); ++id) always_kept[id] = always_kept[id] || matched[id];
  }

  const OwnCode own(profile, selection);
  std::vector<bool> has_own_frame(profile.locations.size());
  for (LocationId id = 0; id < profile.locations.size(); ++id) {
    const std::vector<SourceFrame>& frames = profile.locations[id].frames;
    first_frames_.push_back(static_cast<uint32_t>(kept_.size()));
    for (uint32_t depth = 0; depth < frames.size(); ++depth) {
      const bool is_own = (depth == 0 || !hides_inlined_) && own.holds({frames[depth], id, depth});
      kept_.push_back(is_own || always_kept[frames[depth].function]);
      if (is_own) has_own_frame[id] = true;
    }
  }
  runs_own_code_.resize(profile.stacks.size());
  for (StackId node = 0; node < profile.stacks.size(); ++node) {
    const auto [parent, location] = profile.stacks[node];
    runs_own_code_[node] = has_own_frame[location] || (parent != kNone && runs_own_code_[parent]);
  }
}

std::vector<FrameFold::Rule> FrameFold::rules() const {
  std::vector<Rule> rules;
  if (!runs_own_code_.empty()) rules.push_back(Rule::own_code);
  if (interpreter_.is_active()) rules.push_back(Rule::no_interpreter);
  rules.push_back(Rule::all);
  return rules;
}

FrameFold::Rule FrameFold::rule_of(StackId stack) const {
  if (stack < runs_own_code_.size() && runs_own_code_[stack]) return Rule::own_code;
  return interpreter_.applies_to(stack) ? Rule::no_interpreter : Rule::all;
}

bool FrameFold::shows(Rule rule, StackId node, uint32_t inline_depth) const {
  if (hides_inlined_ && inline_depth > 0) return false;
  if (rule == Rule::own_code) return kept_[first_frames_[profile_->stacks[node].location] + inline_depth];
  return rule == Rule::all || !interpreter_.covers(node);
}

}  // namespace prof::analysis
