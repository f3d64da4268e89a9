// What export and view share with the commands that are given an export's name for a profile.
#pragma once

#include <string>

#include "collector/base/output.h"
#include "collector/cli/options.h"
#include "collector/views/export.h"

namespace prof::cli {

struct ExportJob {
  std::string input;  // a profile, or a folder of them
  std::string format;
  views::ExportOptions options;
  bool has_chosen_metric = false;  // otherwise a page opens on the heap, if that was recorded
  bool shows_progress = true;
};

// The filters, --signatures and --source-dir. Call finish_export_options() after parsing.
void add_export_options(CLI::App& app, ExportJob& job);
void finish_export_options(const CLI::App& app, ExportJob& job);

// Returns whether any sample was selected. Throws Error.
bool write_export(ExportJob job, const std::string& path);

// The same without options, in the format of the name.
void export_beside(const std::string& profile, const std::string& path, bool quiet);

// "app" for "out/app.prof".
std::string profile_stem(const std::string& input);

// For a command that writes only profiles. Throws Error if `output` is the name of an export.
void refuse_export_name(std::string_view command, const std::string& output);

}  // namespace prof::cli
