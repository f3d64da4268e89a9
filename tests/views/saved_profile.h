#pragma once

#include <string>
#include <vector>

#include "collector/profile/writer.h"
#include "tests/support/product.h"

namespace prof::test {

// A profile on disk, for the real prof to read.
struct SavedProfile {
  explicit SavedProfile(const Profile& profile) { write_profile(profile, path); }

  // What `prof COMMAND FILE OPTIONS` prints. Throws if it fails.
  std::string output(const std::string& command, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {prof_path(), command, path});
    return output_of({.arguments = options});
  }

  // Returns the new file's path.
  std::string export_to(const std::string& name, std::vector<std::string> options = {}) const {
    options.insert(options.end(), {"-o", folder / name});
    output("export", options);
    return folder / name;
  }

  TempFolder folder;
  std::string path = folder / "app.prof";
};

}  // namespace prof::test
