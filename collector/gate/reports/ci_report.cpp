#include "collector/gate/reports/ci_report.h"

#include <algorithm>
#include <filesystem>

#include "collector/base/text.h"

namespace prof::gate {
namespace {

Style style_for(Severity severity) {
  if (severity == Severity::fine) return Style::bold;
  return severity == Severity::warning ? Style::yellow : Style::red;
}

std::string relative_to_workspace(const std::string& file, std::string workspace) {
  if (workspace.empty()) return file;
  if (!workspace.ends_with('/')) workspace += '/';
  const std::string normal = std::filesystem::path(file).lexically_normal();
  return normal.starts_with(workspace) ? normal.substr(workspace.size()) : file;
}

}  // namespace

void write_report_text(const CiReport& report, const Terminal& terminal, Output& out) {
  for (const ReportSection& section : report.sections) {
    if (&section != &report.sections.front()) out.write("\n");
    out.print("{}\n", terminal.paint(style_for(section.severity), log_line(section.headline)));
    for (const std::string& line : section.lines) out.print("  {}\n", log_line(line));
    for (const views::Table& table : section.tables) {
      out.write("\n");
      views::Printer(out, terminal).table(table);
    }
    if (!section.notes.empty()) out.write("\n");
    for (const std::string& note : section.notes) out.print("note: {}\n", log_line(note));
  }
}

void write_section_markdown(const ReportSection& section, Output& out) {
  out.print("### {}\n\n", markdown_text(section.headline));
  for (const std::string& line : section.lines) out.print("- {}\n", markdown_text(line));
  if (!section.lines.empty()) out.write("\n");
  for (const views::Table& table : section.tables) views::write_markdown_table(table, out);
  for (const std::string& note : section.notes) out.print("> {}\n\n", markdown_text(note));
}

void write_report_markdown(const CiReport& report, Output& out) {
  for (const ReportSection& section : report.sections) write_section_markdown(section, out);
}

void write_report_junit(const CiReport& report, Output& out) {
  const auto count = [&](Severity severity) {
    return std::ranges::count(report.findings, severity, &Finding::severity);
  };
  out.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
  out.print("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
            xml_text(report.title), report.findings.size(), count(Severity::failure),
            count(Severity::warning));
  for (const Finding& finding : report.findings) {
    out.print("    <testcase classname=\"{}\" name=\"{}\">\n", xml_text(report.title),
              xml_text(finding.name));
    const std::string message = xml_text(finding.message);
    if (finding.severity == Severity::failure) {
      out.print("      <failure message=\"{0}\">{0}", message);
      for (const Annotation& annotation : finding.annotations) {
        if (annotation.message != finding.message) out.print("\n{}", xml_text(annotation.message));
        if (!annotation.file.empty()) out.print("\n  at {}:{}", xml_text(annotation.file), annotation.line);
      }
      out.write("</failure>\n");
    } else if (finding.severity == Severity::warning) {
      out.print("      <skipped message=\"{}\"/>\n", message);
    } else {
      out.print("      <system-out>{}</system-out>\n", message);
    }
    out.write("    </testcase>\n");
  }
  out.write("  </testsuite>\n</testsuites>\n");
}

void write_report_annotations(const CiReport& report, const std::string& workspace, Output& out) {
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::fine) continue;
    std::vector<Annotation> annotations = finding.annotations;
    if (annotations.empty()) annotations.push_back({.message = finding.message});
    for (const Annotation& annotation : annotations) {
      out.print("::{} ", finding.severity == Severity::failure ? "error" : "warning");
      if (!annotation.file.empty()) {
        out.print("file={},", github_property(relative_to_workspace(annotation.file, workspace)));
        if (annotation.line != 0) out.print("line={},", annotation.line);
      }
      out.print("title={}::{}\n", github_property(report.title + ": " + finding.name),
                github_message(annotation.message));
    }
  }
}

}  // namespace prof::gate
