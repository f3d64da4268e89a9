#include "collector/analysis/quality.h"
#include "collector/base/progress.h"
#include "collector/base/terminal.h"
#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/launch/settings.h"
#include "collector/profile/amendment.h"
#include "collector/symbols/saved_names.h"

namespace prof::cli {
namespace {

// Empty if the module lacks nothing that a file could supply.
std::string what_is_missing(const Module& module, const symbols::ModuleOutcome& outcome) {
  if (module.has_lines || !is_file(module)) return "";
  const std::string loss =
      outcome.unnamed == 0 ? "it has names, but no lines or inlined functions"
                           : fmt::format("{} of its {} no name", format_count(outcome.unnamed),
                                         format_count(outcome.addresses, "address has", "addresses have"));
  if (module.build_id.empty())
    return fmt::format("cannot look up {}, which has no build id: {}", module.path, loss);
  return fmt::format("found no debug information for {} (build id {}): {}", module.path, module.build_id,
                     loss);
}

// Another name for the result gets round whatever keeps FILE from being replaced.
void suggest_output_on_failure(bool in_place, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw Error(fmt::format("{}{}", error.what(), in_place ? "; -o writes another file" : ""));
  }
}

void print_outcomes(const Profile& profile, symbols::SavedNames& names) {
  for (const symbols::ModuleOutcome& outcome : names.modules) {
    if (outcome.improved == 0) continue;
    const Module& module = profile.modules[outcome.module];
    print_notice(fmt::format("symbolized {} of {} in {}", format_count(outcome.improved),
                             format_count(outcome.addresses, "address", "addresses"), module.path));
  }
  for (const std::string& line : names.warnings) print_notice(line);
  std::ranges::stable_sort(names.modules, std::greater(), &symbols::ModuleOutcome::unnamed);
  for (const symbols::ModuleOutcome& outcome : names.modules) {
    const std::string line = what_is_missing(profile.modules[outcome.module], outcome);
    if (!line.empty()) print_notice(line);
  }
}

}  // namespace

int symbolize_command(CLI::App& app, const Arguments& arguments) {
  std::string path;
  std::string output_name;
  symbols::SymbolOptions options;
  app.add_option("FILE", path, "The profile")->required();
  add_symbol_options(app, options);
  const CLI::Option* output_option =
      add_output(app, "-o,--output", "OUT", output_name, "Write the result here, and leave FILE as it is");
  app.footer(
      "Files are matched by build id, and also sought at their recorded paths and in /usr/lib/debug.\n"
      "Without -o, FILE is replaced once the result is whole. What was not found is listed, and is no "
      "error.");
  parse_arguments(app, arguments);
  for (const std::string& folder : options.debug_directories) launch::check_debug_directory(folder);
  refuse_export_name("symbolize", output_name);
  if (output_option->count() == 0) output_name = path;

  ProfileFile file = read_profile_file(path);
  const bool in_place = is_same_file(file, output_name);
  if (in_place) suggest_output_on_failure(true, [&] { check_replaceable(file); });
  const double named_before = analysis::assess_quality(file.profile).named_frames;
  std::optional<Progress> progress(std::in_place, "symbolizing " + path);
  symbols::SavedNames names = symbols::symbolize_profile(
      file.profile, std::move(options), [&](size_t done, size_t total) { progress->update(done, total); });
  progress.reset();

  const bool gained = !names.rows.locations.empty();
  if (!gained) names.rows = {};
  if (gained || !in_place)
    suggest_output_on_failure(in_place,
                              [&] { write_amended_profile(file, std::move(names.rows), output_name); });
  print_outcomes(file.profile, names);
  if (output_name == "-") output_name = "standard output";
  const std::string named = format_percent(analysis::assess_quality(file.profile).named_frames);
  if (gained) {
    print_notice(fmt::format("wrote {}: {} of frames named, {} before", output_name, named,
                             format_percent(named_before)));
  } else {
    print_notice(fmt::format("found nothing new, so {}: {} of frames named",
                             in_place ? path + " is unchanged" : output_name + " is a copy", named));
  }
  return 0;
}

}  // namespace prof::cli
