#pragma once

#include <string>
#include <vector>

#include "collector/analysis/command_tree.h"
#include "collector/analysis/selection.h"
#include "collector/base/json_writer.h"

namespace prof::views {

// The page's processes, and the tree of commands that web/command_view.js reads.
class PageCommands {
 public:
  // Of a profile that has not been narrowed.
  PageCommands(const Profile& profile, const analysis::Selection& selection);

  // Once its samples are those of the page, in their order.
  void write(JsonWriter& json) const;

 private:
  void write_processes(JsonWriter& json) const;

  const Profile& profile_;
  std::vector<std::string> labels_;
  analysis::CommandTree tree_;
  std::vector<bool> selected_;  // by command
};

}  // namespace prof::views
