#pragma once

#include <vector>

#include "collector/base/json_writer.h"
#include "collector/views/export.h"
#include "collector/views/page/page_tree.h"

namespace prof::views {

// The instructions of the hottest functions, for web/assembly_view.js. The page knows samples only by line,
// so their values are fixed: those of the metric that it opens on.
class PageAssembly {
 public:
  // Of a profile that has not been narrowed.
  PageAssembly(const Profile& profile, const ExportOptions& options);

  void write(JsonWriter& json, const PageTree& tree) const;

 private:
  std::vector<uint32_t> hottest_functions(const PageTree& tree) const;

  const Profile& profile_;
  const ExportOptions& options_;
  std::vector<Sample> samples_;
};

}  // namespace prof::views
