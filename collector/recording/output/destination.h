#pragma once

#include <string>

#include "collector/base/descriptor.h"
#include "collector/base/error.h"

namespace prof::recording {

// Where a recording goes. It is written under its own name from the start, so that it can be read while it
// grows and after a crash. An earlier profile is set aside as NAME.old until the recording has succeeded. Any
// other file may be the program's input, so it stays in place, and the recording is NAME.new until the end.
class Destination {
 public:
  // Creates and locks the file. Throws Error, also if another recording is writing it. An empty path stands
  // for no file.
  explicit Destination(const std::string& path);
  // Installs what was committed, salvages what was begun, and otherwise leaves everything as it was found.
  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  Descriptor take_file() { return std::move(file_); }
  const std::string& name() const { return name_; }
  // False for a device, a pipe or no file.
  bool is_regular_file() const { return regular_; }

  // The program runs: from now on the recording is never deleted.
  void begin() { stage_ = Stage::begun; }
  // The recording is good: drops an earlier profile.
  void commit();
  // Whether a committed recording has yet to take the place of a file that is not a profile.
  bool awaits_install() const { return stage_ == Stage::committed && written_path_ != path_; }
  // Replaces that file. Call it only once the program has ended. Throws Error.
  void install();
  // The recording is cut: keeps it, as NAME.partial if an earlier file has the name. Returns its path.
  std::string salvage();

 private:
  enum class Stage { prepared, begun, committed, salvaged };

  void set_earlier_profile_aside(mode_t permissions);
  void write_beside(mode_t permissions);
  Error failure() const;  // by errno
  Error in_use() const;
  void refuse_if_written(const Descriptor& file) const;

  std::string name_;          // as the user gave it
  std::string path_;          // absolute, with symbolic links followed
  std::string written_path_;  // where the recording is now
  std::string earlier_path_;  // empty if nothing is set aside
  Descriptor file_;
  Stage stage_ = Stage::prepared;
  bool regular_ = false;
  bool created_ = false;
};

}  // namespace prof::recording
