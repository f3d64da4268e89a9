// Formats for other tools. Each writer writes every sample and span of the profile, so narrow() it first.
#pragma once

#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/base/output.h"

namespace prof::views {

struct ExportOptions {
  analysis::Selection selection;  // the page opens on its metric, and can switch to the others
  bool signatures = false;
  bool ids = true;                       // pprof: label each sample with its pid and tid
  std::string prefix;                    // folded: "process" or "thread" puts its name before each stack
  bool embed_source = false;             // page: copy the source of sampled functions into it
  std::vector<std::string> source_dirs;  // page: searched before the paths in the profile
  std::vector<std::string> notes;        // pprof, svg: how far the profile can be trusted
};

void write_folded(const Profile& profile, const ExportOptions& options, Output& out);
void write_pprof(const Profile& profile, const ExportOptions& options, Output& out);  // not yet gzipped
void write_firefox(const Profile& profile, const ExportOptions& options, Output& out);
void write_speedscope(const Profile& profile, const ExportOptions& options, Output& out);
void write_svg(const Profile& profile, const ExportOptions& options, Output& out);

}  // namespace prof::views
