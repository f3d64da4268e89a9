#include "collector/gate/reports/ci_outputs.h"

#include <sys/stat.h>

#include <algorithm>

#include "collector/base/error.h"
#include "collector/gate/reports/short_labels.h"
#include "collector/gate/reports/step_summary.h"

namespace prof::gate {
namespace {

constexpr const char* kStandardOutput = "-";

std::string format_for_file(const std::string& path) {
  if (path.ends_with(".md")) return "markdown";
  if (path.ends_with(".json")) return "json";
  if (path.ends_with(".xml")) return "junit";
  return path.ends_with(".html") ? "html" : "text";
}

// Failing to write the summary must not change the exit code.
void append_step_summary(const CiReport& report, const std::string& path, const std::string& place_of_whole) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  struct stat status = {};
  if (file && ::fstat(file.get(), &status) == 0) {
    const size_t unused = kStepSummaryLimit - std::min<size_t>(status.st_size, kStepSummaryLimit);
    // A tenth stays free for what the step's later commands append.
    const std::string summary = step_summary(report, unused * 9 / 10, place_of_whole);
    if (summary.empty()) return print_notice("the step summary is full, so this report is not in it");
    if (write_fully(file.get(), "\n" + summary)) return;
  }
  print_notice(system_error("cannot write the step summary " + path).what());
}

}  // namespace

CiOutputs::CiOutputs(const CiOutputOptions& options)
    : rows_(options.rows),
      full_names_(options.full_names),
      github_(!options.no_github && (options.github || under_github_actions())) {
  const auto is_taken = [&](const std::string& path) {
    return std::ranges::find(destinations_, path, &Destination::path) != destinations_.end();
  };
  const auto add = [&](const std::string& format, const std::string& path) {
    if (!options.extra_paths.contains(format) && format != "text")
      throw Error("this command cannot write " + format);
    if (is_taken(path))
      throw Error("two outputs cannot both go to " + (path == kStandardOutput ? "stdout" : path));
    destinations_.push_back({format, path, std::make_unique<OutputFile>(path)});
  };
  for (const auto& [format, path] : options.extra_paths) {
    if (!path.empty()) add(format, path);
  }
  if (options.path.empty() && options.format.empty() && is_taken(kStandardOutput)) return;
  add(options.format.empty() ? format_for_file(options.path) : options.format,
      options.path.empty() ? kStandardOutput : options.path);
}

void CiOutputs::write(const ComparisonResult& result) {
  write(
      comparison_report(full_names_ ? result : with_short_names(result), rows_),
      [&](Output& out) { write_comparison_json(result, out); },
      [&] { return views::diff_page(comparison_page(result)); });
}

void CiOutputs::write(const CheckResult& result) {
  write(budget_report(result), [&](Output& out) { write_budget_json(result, out); });
}

void CiOutputs::write(const CiReport& report, const std::function<void(Output&)>& write_json,
                      const std::function<std::string()>& make_page) {
  for (const auto& [format, path, file] : destinations_) {
    if (format == "json") {
      write_json(*file);
    } else if (format == "markdown") {
      write_report_markdown(report, *file);
    } else if (format == "junit") {
      write_report_junit(report, *file);
    } else if (format == "html") {
      file->write(make_page());
    } else {
      write_report_text(report, path == kStandardOutput ? Terminal::of(STDOUT_FILENO) : Terminal{}, *file);
    }
    file->commit();
  }
  if (github_) tell_github(report);
}

void CiOutputs::tell_github(const CiReport& report) const {
  // The runner reads annotations from both streams, so they go to stderr when stdout holds a document.
  const bool stdout_has_document = std::ranges::any_of(destinations_, [](const Destination& destination) {
    return destination.path == kStandardOutput && destination.format != "text";
  });
  StringOutput annotations;
  write_report_annotations(report, environment_value("GITHUB_WORKSPACE"), annotations);
  write_fully(stdout_has_document ? STDERR_FILENO : STDOUT_FILENO, annotations.text());

  const std::string summary_path = environment_value("GITHUB_STEP_SUMMARY");
  if (summary_path.empty()) return;
  // The main output is the last.
  const Destination& main_output = destinations_.back();
  const std::string place_of_whole = main_output.path != kStandardOutput ? main_output.path
                                     : stdout_has_document               ? "the command's standard output"
                                                                         : "this step's log";
  append_step_summary(report, summary_path, place_of_whole);
}

}  // namespace prof::gate
