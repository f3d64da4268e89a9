#pragma once

#include <map>
#include <string>
#include <vector>

namespace prof::symbols {

// The ELF files in and below some folders, whatever their names. The folders are read at the first question.
class BuildIdIndex {
 public:
  explicit BuildIdIndex(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  // In the order of the folders, and by path within each. A folder that is too large to be read to its end is
  // noted in `warnings`.
  std::vector<std::string> paths_of(const std::string& build_id, std::vector<std::string>& warnings);

 private:
  void add_folder(const std::string& folder, std::vector<std::string>& warnings);

  std::vector<std::string> folders_;  // those yet to be read
  std::map<std::string, std::vector<std::string>> paths_;
};

}  // namespace prof::symbols
