#include "collector/cli/ci_outputs.h"

#include <algorithm>
#include <cstdlib>

#include "collector/base/error.h"

namespace prof {
namespace {

constexpr const char* kStandardOutput = "-";

std::string format_for_file(const std::string& path) {
  if (path.ends_with(".md")) return "markdown";
  if (path.ends_with(".json")) return "json";
  if (path.ends_with(".xml")) return "junit";
  return path.ends_with(".html") ? "html" : "text";
}

std::string github_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void CiOutputs::declare(Options& options, bool with_page) {
  std::vector<std::string> formats = {"text", "markdown", "json", "junit"};
  if (with_page) formats.emplace_back("html");
  options.choice("--format", formats, format_,
                 "The form of the main output (default: text, or by -o's extension)");
  options.output("-o,--output", "FILE", output_, "Write the main output here instead of to stdout");
  options.output("--json", "FILE", extra_paths_["json"], "Also write JSON; - for stdout");
  options.output("--markdown", "FILE", extra_paths_["markdown"], "Also write Markdown");
  options.output("--junit", "FILE", extra_paths_["junit"], "Also write JUnit XML");
  if (with_page) {
    options.output("--html", "FILE", extra_paths_["html"], "Also write a differential flame graph");
    options.option("--top", "N", rows_, "Rows in each table (default: 15)");
  }
  options.flag("--github", github_, "Write annotations and a step summary (default under GitHub Actions)");
  options.flag("--no-github", no_github_, "Write neither");
}

void CiOutputs::open() {
  const auto is_taken = [&](const std::string& path) {
    return std::ranges::find(destinations_, path, &Destination::path) != destinations_.end();
  };
  const auto add = [&](const std::string& format, const std::string& path) {
    if (!extra_paths_.contains(format) && format != "text")
      throw Error("this command cannot write " + format);
    if (is_taken(path))
      throw Error("two outputs cannot both go to " + (path == kStandardOutput ? "stdout" : path));
    destinations_.push_back({format, path, std::make_unique<OutputFile>(path)});
  };
  for (const auto& [format, path] : extra_paths_) {
    if (!path.empty()) add(format, path);
  }
  if (output_.empty() && format_.empty() && is_taken(kStandardOutput)) return;
  add(format_.empty() ? format_for_file(output_) : format_, output_.empty() ? kStandardOutput : output_);
}

void CiOutputs::write(const ComparisonResult& result) {
  write(
      comparison_report(result, rows_), [&](Output& out) { write_comparison_json(result, out); },
      [&] { return diff_page(comparison_page(result)); });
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
  if (!no_github_ && (github_ || under_github_actions())) tell_github(report);
}

void CiOutputs::tell_github(const CiReport& report) const {
  // The runner obeys both streams, so annotations need not spoil a document on stdout.
  const bool stdout_has_document = std::ranges::any_of(destinations_, [](const Destination& destination) {
    return destination.path == kStandardOutput && destination.format != "text";
  });
  StringOutput annotations;
  write_report_annotations(report, github_variable("GITHUB_WORKSPACE"), annotations);
  write_fully(stdout_has_document ? STDERR_FILENO : STDOUT_FILENO, annotations.text());

  const std::string summary_path = github_variable("GITHUB_STEP_SUMMARY");
  if (summary_path.empty()) return;
  StringOutput summary;
  summary.write("\n");
  write_report_markdown(report, summary);
  const Descriptor file(::open(summary_path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  // The verdict stands without its summary.
  if (!file || !write_fully(file.get(), summary.text())) {
    print_notice(system_error("cannot write the step summary " + summary_path).what());
  }
}

}  // namespace prof
