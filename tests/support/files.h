#pragma once

#include <string>
#include <vector>

namespace prof::test {

// A fresh folder that any user may write to, removed with its contents on destruction.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // Each returns the new file's path, and makes the folders that a name such as "lib/a.so" needs.
  std::string write(const std::string& name, const std::string& contents) const;
  std::string copy(const std::string& source, const std::string& name = "") const;  // readable by all

 private:
  std::string path_;
};

std::string read_text(const std::string& path);
bool file_exists(const std::string& path);
std::vector<std::string> names_in(const std::string& folder);  // sorted; none if it cannot be read

std::string source_path(const std::string& relative);  // below the repository's root
std::string build_path(const std::string& relative);
std::string workload_path(const std::string& name);  // a program built from tests/workloads

}  // namespace prof::test
