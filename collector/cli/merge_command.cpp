#include "collector/analysis/quality.h"
#include "collector/base/terminal.h"
#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/profile/folder.h"
#include "collector/profile/writer.h"

namespace prof::cli {

int merge_command(CLI::App& app, const Arguments& arguments) {
  std::vector<std::string> files;
  std::string output;
  bool shards = false;
  app.add_option("FILE", files, "The profiles to join, or folders of them")->take_all()->required();
  add_output(app, "-o,--output", "FILE", output, "Where to write the result")->required();
  app.add_flag("--shards", shards, "The profiles are parts of one job, not repeats of it");
  app.footer(
      "Reports show the sum of the profiles. diff and check take the mean of repeats, and the sum of "
      "shards.\nSegments of one recording are put in order and count as one run.");
  parse_arguments(app, arguments);
  refuse_export_name("merge", output);

  ProfileMerger merger(shards ? MergeKind::shards : MergeKind::repeats);
  for (const std::string& file : files) add_file_or_folder(merger, file);
  const Profile merged = merger.finish();
  write_profile(merged, output);
  for (const std::string& line : merger.repeats()) print_notice("warning: " + line);
  if (!merged.summary.gaps.empty())
    print_notice("warning: " + analysis::describe_missing_segments(merged.summary));
  return 0;
}

}  // namespace prof::cli
