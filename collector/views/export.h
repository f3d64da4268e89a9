// Formats for other tools.
#pragma once

#include <string>
#include <vector>

#include "collector/analysis/sample_sums.h"
#include "collector/analysis/selection.h"
#include "collector/base/output.h"
#include "collector/profile/streamed_profile.h"

namespace prof::views {

struct ExportOptions {
  analysis::Selection selection;  // the page opens on its metric, and can switch to the others
  bool signatures = false;
  bool ids = true;                       // pprof: label each sample with its pid, tid and title
  std::string prefix;                    // folded: "process" or "thread" puts its name before each stack
  bool embed_source = false;             // page: copy the source of sampled functions into it
  bool embed_assembly = false;           // page: likewise the instructions of the hottest ones
  std::vector<std::string> source_dirs;  // page: searched before the paths in the profile
  std::vector<std::string> notes;        // pprof, svg: how far the profile can be trusted
};

// These select samples, add the notes and write the sums. Each returns how many samples it selected.
uint64_t export_folded(StreamedProfile streamed, ExportOptions options, Output& out);
uint64_t export_svg(StreamedProfile streamed, ExportOptions options, Output& out);
uint64_t export_pprof(ProfileSource source, ExportOptions options, Output& out);  // not yet gzipped

// These write every sample and span of the profile, so narrow() it first.
void write_folded(const Profile& profile, const ExportOptions& options, Output& out);
void write_pprof(const Profile& profile, const ExportOptions& options, Output& out);  // not yet gzipped
void write_firefox(const Profile& profile, const ExportOptions& options, Output& out);
void write_speedscope(const Profile& profile, const ExportOptions& options, Output& out);
void write_svg(const Profile& profile, const ExportOptions& options, Output& out);

// A heap profile of pprof has these four columns, whichever heap metric is chosen.
enum class HeapColumn : uint8_t { allocated_blocks, allocated_bytes, live_blocks, live_bytes };
// Samples that have a HeapColumn for their metric. The live blocks are those of the selected metric, or for
// one of allocation those at the end.
std::vector<Sample> heap_columns(const Profile& profile, analysis::Selection selection);
// Not yet gzipped. The options' metric decides which column is shown first.
void write_heap_pprof(const Profile& profile, std::span<const Sample> columns, const ExportOptions& options,
                      Output& out);

void write_pprof_sums(const Profile& profile, std::span<const analysis::OriginSums::Sum> sums,
                      const ExportOptions& options, Output& out);
std::string folded_prefix(const Profile& profile, const Thread& thread, const std::string& prefix);

}  // namespace prof::views
