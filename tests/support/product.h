// Drives the built prof and libprof.so as a user would.
#pragma once

#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/folded.h"
#include "tests/support/process.h"

namespace prof::test {

std::string prof_path();
std::string library_path();

// Runs `prof ARGUMENTS`.
Outcome run_prof(const std::vector<std::string>& arguments);

// What `prof info --json` says.
struct ProfileInfo {
  struct Skipped {
    std::string path;
    std::string reason;
  };

  int64_t samples = 0;
  int64_t lost_samples = 0;
  int64_t processes = 0;
  int64_t threads = 0;
  double cpu_seconds = 0;
  double sampled_cpu_seconds = 0;
  double collector_cpu_seconds = 0;
  double complete_stacks = 0;
  double named_frames = 0;
  std::string clock;
  std::vector<Skipped> unprofiled;
  std::string json;  // all of it

  // That part of the JSON.
  std::string warnings() const {
    const size_t start = json.find("\"warnings\"");
    return json.substr(start, json.find("\"hints\"") - start);
  }
};

// These throw if prof fails.
ProfileInfo info_of(const std::string& profile);
FoldedStacks folded_of(const std::string& profile, const std::vector<std::string>& export_options = {});

// One profile in a temporary folder. The program runs in that folder unless it names another.
//
//   Recording recording;
//   const Outcome outcome = run(recording.record({.arguments = {"sleep", "1"}}, {"--wall"}));
//   CHECK(recording.folded({"--metric", "wall"}).share("main") > 0.9);
//
// For an ordinary user, the product and a program named by a path in the build are first copied to the
// folder.
class Recording {
 public:
  // The program under `prof record -o FILE OPTIONS --`.
  Invocation record(Invocation program, const std::vector<std::string>& options = {}) const;
  // The program with LD_PRELOAD and PROF_OUTPUT set.
  Invocation preload(Invocation program, const std::string& library = "libprof.so") const;

  const TempFolder& folder() const { return folder_; }
  std::string file() const { return folder_ / "recording.prof"; }
  ProfileInfo info() const { return info_of(file()); }
  FoldedStacks folded(const std::vector<std::string>& options = {}) const {
    return folded_of(file(), options);
  }

 private:
  // Returns the folder above the bin and lib to use.
  std::string prepare(Invocation& program) const;

  TempFolder folder_;
};

}  // namespace prof::test
