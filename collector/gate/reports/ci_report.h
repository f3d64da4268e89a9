// What diff, compare and check have to say, apart from any medium. No text here is safe to show yet.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/base/output.h"
#include "collector/base/terminal.h"

namespace prof {

enum class Severity : uint8_t { fine, warning, failure };

// Names go in the last column: it is the one that may be long, and no name then begins a line of a log.
struct ReportTable {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

struct ReportSection {
  Severity severity = Severity::fine;
  std::string headline;
  std::vector<std::string> lines;
  std::vector<ReportTable> tables;
  std::vector<std::string> notes;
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
void write_report_markdown(const CiReport& report, Output& out);
void write_report_junit(const CiReport& report, Output& out);

// Workflow commands for all findings that are not fine. GitHub wants files relative to `workspace`.
void write_report_annotations(const CiReport& report, const std::string& workspace, Output& out);

}  // namespace prof
