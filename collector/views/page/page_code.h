#pragma once

#include "collector/base/json_writer.h"
#include "collector/views/export.h"
#include "collector/views/page/columns.h"
#include "collector/views/page/page_tree.h"

namespace prof::views {

void write_page_modules(JsonWriter& json, ColumnWriter& columns, const Profile& profile,
                        const PageTree& tree);
void write_page_code(JsonWriter& json, const Profile& profile, const PageTree& tree,
                     const ExportOptions& options);
void write_tree_columns(ColumnWriter& columns, const PageTree& tree);

}  // namespace prof::views
