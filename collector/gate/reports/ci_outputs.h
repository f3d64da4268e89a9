#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/gate/reports/budget_report.h"
#include "collector/gate/reports/comparison_report.h"

namespace prof::gate {

struct CiOutputOptions {
  // Of the main output. With neither, it is text on stdout, unless an extra output goes there.
  std::string format;
  std::string path;
  // By format, with a key for each that the command can write besides text. An empty path is not written.
  std::map<std::string, std::string> extra_paths;
  uint32_t rows = 15;       // of each table
  bool full_names = false;  // JSON always has them
  bool github = false;
  bool no_github = false;
};

// The files, annotations and step summary of diff, compare or check.
class CiOutputs {
 public:
  // Opens the files. Construct it before any long work, so that a bad path is refused at once.
  explicit CiOutputs(const CiOutputOptions& options);

  void write(const ComparisonResult& result);
  void write(const CheckResult& result);

 private:
  struct Destination {
    std::string format;
    std::string path;
    std::unique_ptr<OutputFile> file;
  };

  void write(const CiReport& report, const std::function<void(Output&)>& write_json,
             const std::function<std::string()>& make_page = {});
  void tell_github(const CiReport& report) const;

  uint32_t rows_;
  bool full_names_;
  bool github_;
  std::vector<Destination> destinations_;
};

}  // namespace prof::gate
