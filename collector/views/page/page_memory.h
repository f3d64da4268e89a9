#pragma once

#include <vector>

#include "collector/analysis/heap.h"
#include "collector/base/json_writer.h"
#include "collector/views/page/columns.h"
#include "collector/views/page/page_tree.h"

namespace prof::views {

// What web/heap.js needs to work out the heap metrics for any range, and the timeline's levels of memory.
class PageMemory {
 public:
  // Of a profile that has not been narrowed.
  PageMemory(const Profile& profile, const analysis::Selection& selection);

  // A sample for each stack that the tree must hold.
  std::vector<Sample> stacks() const;
  void write(JsonWriter& json, ColumnWriter& columns, const PageTree& tree) const;

 private:
  const Profile& profile_;
  Stretch range_;
  std::vector<bool> selected_;  // by process
  std::vector<HeapChange> changes_;
};

}  // namespace prof::views
