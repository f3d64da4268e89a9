#include "collector/cli/export_job.h"

#include <filesystem>

#include "collector/analysis/memory.h"
#include "collector/base/progress.h"
#include "collector/base/text.h"
#include "collector/profile/export_names.h"
#include "collector/profile/folder.h"
#include "collector/views/gzip.h"
#include "collector/views/page/page.h"
#include "collector/views/report/hidden_threads.h"

namespace prof::cli {
namespace {

// The others merge samples, and so need not hold them.
bool shows_each_sample(const std::string& format) {
  return format == "html" || format == "firefox" || format == "speedscope";
}

// Returns whether any sample was selected.
bool write_format(StreamedProfile input, const std::string& format, const views::ExportOptions& options,
                  Output& out) {
  if (format == "folded") return views::export_folded(std::move(input), options, out) > 0;
  if (format == "svg") return views::export_svg(std::move(input), options, out) > 0;
  if (format == "pprof") return views::export_pprof(input, options, out) > 0;

  Profile& profile = input.profile;
  const bool selects_any = !analysis::select_samples(profile, options.selection).empty();
  if (format == "html") {
    out.write(views::profile_page(std::move(profile), options));
  } else {
    analysis::narrow(profile, options.selection);
    (format == "firefox" ? views::write_firefox : views::write_speedscope)(profile, options, out);
  }
  return selects_any;
}

}  // namespace

void add_export_options(CLI::App& app, ExportJob& job) {
  add_selection(app, job.options.selection);
  app.add_flag("--signatures", job.options.signatures, "Keep parameter lists in function names");
  add_repeated(app, "--source-dir", "DIR", job.options.source_dirs,
               "For a page, look for source files and moved binaries here first");
}

void finish_export_options(const CLI::App& app, ExportJob& job) {
  job.has_chosen_metric = app.count("--metric") + app.count("--at") != 0;
}

bool write_export(ExportJob job, const std::string& path) {
  analysis::Selection& selection = job.options.selection;
  StreamedProfile profile = shows_each_sample(job.format)
                                ? StreamedProfile{read_file_or_folder(job.input, {}, selection.last_ns()), {}}
                                : stream_file_or_folder(job.input, {}, selection.last_ns());
  if (job.format == "html" && !job.has_chosen_metric)
    selection.metric =
        analysis::heap_metric_name(profile.profile, HeapMeasure::peak).value_or(selection.metric);
  if (selection.hide_idle) {
    print_notice(shows_each_sample(job.format) ? views::hidden_threads_text(profile.profile, selection)
                                               : views::hidden_threads_text(profile, selection));
  }
  OutputFile file(path);
  std::optional<Progress> progress;
  if (job.shows_progress && isatty(file.descriptor().get()) == 0) progress.emplace("writing " + job.format);
  bool selects_any = false;
  if (job.format == "pprof" || path.ends_with(".gz")) {
    views::GzipOutput compressed(file);
    selects_any = write_format(std::move(profile), job.format, job.options, compressed);
    compressed.finish();
  } else {
    selects_any = write_format(std::move(profile), job.format, job.options, file);
  }
  file.commit();
  return selects_any;
}

void export_beside(const std::string& profile, const std::string& path, bool quiet) {
  write_export({.input = profile, .format = export_format_of(path).value(), .shows_progress = !quiet}, path);
  if (!quiet) print_notice(fmt::format("wrote {}, and kept the profile as {}", path, profile));
}

std::string profile_stem(const std::string& input) {
  std::error_code unknown;
  const std::string path = std::filesystem::is_directory(input, unknown)
                               ? std::filesystem::canonical(input, unknown).string()
                               : input;
  const std::string_view name = base_name(path);
  return std::string(name.ends_with(".prof") ? name.substr(0, name.rfind('.')) : name);
}

void refuse_export_name(std::string_view command, const std::string& output) {
  const std::optional<std::string> profile = profile_beside_export(output);
  if (!profile) return;
  throw Error(fmt::format(
      "{0} writes a profile, and {1} is the name of an export: give -o {2}, then run prof export {2} -o {1}",
      command, shell_words({output}), shell_words({*profile})));
}

}  // namespace prof::cli
