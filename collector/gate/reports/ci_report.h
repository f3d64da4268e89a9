// The report of diff, compare or check, and its writers. Its text is raw: each writer escapes it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/views/printer.h"

namespace prof::gate {

enum class Severity : uint8_t { fine, warning, failure };

// The figures of a comparison alone nearly fill 80 columns.
inline constexpr size_t kLeastNameWidth = 40;

struct ReportSection {
  Severity severity = Severity::fine;
  std::string headline;
  std::vector<std::string> lines;
  std::vector<views::Table> tables;
  std::vector<std::string> notes;
  double size = 0;  // of the change; among sections of one severity, a step summary puts the greatest first
};

struct Annotation {
  std::string message;
  std::string file;
  uint32_t line = 0;
};

// One test case of a CI system.
struct Finding {
  Severity severity = Severity::fine;
  std::string name;
  std::string message;
  std::vector<Annotation> annotations;
};

struct CiReport {
  std::string title;  // "prof check"
  std::vector<ReportSection> sections;
  std::vector<Finding> findings;
};

void write_report_text(const CiReport& report, const Terminal& terminal, Output& out);
void write_section_markdown(const ReportSection& section, Output& out);
void write_report_markdown(const CiReport& report, Output& out);
void write_report_junit(const CiReport& report, Output& out);

// Workflow commands for all findings that are not fine. GitHub wants files relative to `workspace`.
void write_report_annotations(const CiReport& report, const std::string& workspace, Output& out);

}  // namespace prof::gate
