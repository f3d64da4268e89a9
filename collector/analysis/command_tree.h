#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"

namespace prof::analysis {

// A process, with those before it that did nothing but start it: the fork before an exec, a shell, env.
struct Command {
  uint32_t parent = kNone;    // lower than its own index
  ProcessId process = kNone;  // the last, whose ending is the command's
  std::string name;           // safe text
  Stretch lifetime;
};

// Who started whom. It does not depend on a selection, and needs only the totals of the samples.
struct CommandTree {
  // `labels` are the profile's command_labels().
  CommandTree(const Profile& profile, std::span<const std::string> labels);

  // For each command, whether it passes the filters without a sample that does. None does if a filter asks
  // for what only a sample can show.
  std::vector<bool> selected(const Profile& profile, const Selection& selection) const;

  // For each command, the time within the range in which it ran and none of its children did.
  // views/page/web/command_view.js follows the same rule.
  std::vector<int64_t> time_alone(Stretch range) const;

  std::vector<Command> commands;
  std::vector<uint32_t> command_of;  // by process
};

// The kernel's time for taking all processes apart is one sample, on whichever ended last. It is no command's
// own.
bool is_time_of_exits(const Profile& profile, const Sample& sample);

// The length of what the two have in common, or a negative number if they are apart.
int64_t overlap_ns(Stretch a, Stretch b);

}  // namespace prof::analysis
