#pragma once

#include <string>

#include "collector/base/descriptor.h"

namespace prof {

// Where a recording goes. It is written under its own name from the start, so that it can be read while it
// grows and after a crash. A file that was there is set aside as NAME.old until the recording has succeeded.
class Destination {
 public:
  // Creates and locks the file. Throws Error, also if another recording is writing it.
  explicit Destination(const std::string& path);
  // Without commit or salvage, leaves everything as it was found.
  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  Descriptor take_file() { return std::move(file_); }
  // False for a device or a pipe.
  bool is_regular_file() const { return regular_; }

  // The recording is good: drops the earlier file.
  void commit();
  // The recording is cut: keeps it, as NAME.partial if an earlier file must come back. Returns its path.
  std::string salvage();

 private:
  void replace_earlier_file(mode_t permissions, const std::string& failure);

  std::string path_;          // absolute, with symbolic links followed
  std::string earlier_path_;  // empty if nothing is set aside
  Descriptor file_;
  bool regular_ = true;
  bool created_ = false;
};

}  // namespace prof
