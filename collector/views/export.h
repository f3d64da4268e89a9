// Formats for other tools. Each writer writes every sample and span of the profile, so narrow() it first.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/base/output.h"

namespace prof {

struct ExportOptions {
  enum class Prefix : uint8_t { none, process, thread };

  std::string metric = "cpu";  // what the weights are called
  bool signatures = false;
  Prefix prefix = Prefix::none;    // folded: frames to put before each stack
  std::vector<std::string> notes;  // pprof, svg: how far the profile can be trusted
};

void write_folded(const Profile& profile, const ExportOptions& options, Output& out);
void write_pprof(const Profile& profile, const ExportOptions& options, Output& out);  // not yet gzipped
void write_firefox(const Profile& profile, const ExportOptions& options, Output& out);
void write_speedscope(const Profile& profile, const ExportOptions& options, Output& out);
void write_svg(const Profile& profile, const ExportOptions& options, Output& out);

}  // namespace prof
