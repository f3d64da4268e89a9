#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "collector/analysis/interpreter_fold.h"

namespace prof::analysis {

// Which frames a view leaves out, so that their time counts as their callers': an interpreter's, and if the
// selection asks, inlined ones and those of libraries. Samples are selected by their whole stacks.
class FrameFold {
 public:
  // A stack follows the last of these that leaves it something to show.
  enum class Rule : uint8_t { all, no_interpreter, own_code };

  FrameFold() = default;  // folds nothing
  // NOLINTNEXTLINE(google-explicit-constructor)
  FrameFold(InterpreterFold interpreter) : interpreter_(std::move(interpreter)) {}
  // Functions that match `patterns` are shown, whoever owns them. It refers to the profile.
  FrameFold(const Profile& profile, const Selection& selection, std::span<const std::string> patterns = {});

  const InterpreterFold& interpreter() const { return interpreter_; }
  // Those that some stack may follow.
  std::vector<Rule> rules() const;
  Rule rule_of(StackId stack) const;
  // Of a level of inlining, at a node on the way to a stack that follows the rule.
  bool shows(Rule rule, StackId node, uint32_t inline_depth) const;

 private:
  void find_own_code(const Selection& selection, std::span<const std::string> patterns);

  InterpreterFold interpreter_;
  bool hides_inlined_ = false;
  const Profile* profile_ = nullptr;
  std::vector<uint32_t> first_frames_;  // by location, in `kept_`
  std::vector<bool> kept_;              // under Rule::own_code
  std::vector<bool> runs_own_code_;     // by stack
};

}  // namespace prof::analysis
