#pragma once

#include "collector/base/json_writer.h"
#include "collector/views/page/page_tree.h"

namespace prof::views {

// What each waiting node of the tree waits for.
void write_page_locks(JsonWriter& json, const Profile& profile, const PageTree& tree,
                      const analysis::Selection& selection);

}  // namespace prof::views
