#pragma once

#include <span>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"

namespace prof::analysis {

// Whether all of the file is an interpreter, or the program that only starts one.
bool is_interpreter_alone(const Module& module);

// Which frames a view leaves out as the interpreter's own, so that their time counts as their callers'. It
// does so only in stacks that run a script: the others, such as those of start-up, have nothing else to show.
// Samples are selected by their whole stacks.
class InterpreterFold {
 public:
  InterpreterFold() = default;  // folds nothing
  // Folds nothing if the selection asks for the frames, or if one of its patterns for a function or of
  // `patterns` is for the interpreter's functions and for no script's.
  InterpreterFold(const Profile& profile, const Selection& selection,
                  std::span<const std::string> patterns = {});

  bool is_active() const { return !runs_script_.empty(); }
  bool applies_to(StackId stack) const { return stack < runs_script_.size() && runs_script_[stack]; }
  // Whether the node's frames are left out of the stacks to which the fold applies. A root never is.
  bool covers(StackId node) const { return is_active() && covered_[node]; }
  // The same, of a node on the way to the leaf `stack`.
  bool hides(StackId node, StackId stack) const { return applies_to(stack) && covered_[node]; }

 private:
  std::vector<bool> runs_script_;  // by stack
  std::vector<bool> covered_;
};

}  // namespace prof::analysis
