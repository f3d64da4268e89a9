#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/cli/command.h"
#include "collector/gate/reports/comparison_report.h"

namespace prof {

// The output options that diff, compare and check share.
class CiOutputs {
 public:
  void declare(Options& options, bool with_page);

  // Before any long work, so that a bad path is refused at once.
  void open();

  void write(const ComparisonResult& result);
  void write(const CiReport& report, const std::function<void(Output&)>& write_json,
             const std::function<std::string()>& make_page = {});

 private:
  struct Destination {
    std::string format;
    std::string path;
    std::unique_ptr<OutputFile> file;
  };

  void tell_github(const CiReport& report) const;

  std::string format_;
  std::string output_;
  std::map<std::string, std::string> extra_paths_;  // by format
  uint32_t rows_ = 15;
  bool github_ = false;
  bool no_github_ = false;
  std::vector<Destination> destinations_;
};

}  // namespace prof
