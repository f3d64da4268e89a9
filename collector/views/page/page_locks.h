#pragma once

#include "collector/base/json_writer.h"
#include "collector/views/page/page_tree.h"

namespace prof::views {

void write_page_locks(JsonWriter& json, const Profile& profile, const PageTree& tree);

}  // namespace prof::views
