// Profiles for tests, from text. Link the library test_profile_builder.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

// Makes a finished 1,000 Hz profile. Samples follow each other in time within a thread.
class ProfileBuilder {
 public:
  ProfileBuilder();

  // Where the following samples go; at first, thread "main" of process "app".
  ProfileBuilder& thread(const std::string& name, const std::string& process = "app");
  ProfileBuilder& labels(const LabelSet& labels);

  // Lines such as "main;work:12;+helper;memcpy@libc.so.6 30": frames root first, then a number of 1 ms
  // samples. "+" marks a frame inlined into the one before, ":12" gives a line of "app.c", and "@" a module
  // other than "app". A name with "+0x" in it is unnamed. A leaf "[waiting: ...]" or "[runnable]" gives
  // that state. A module with "/" in it, or in <>, is the file of a Python function, and "#9" after it gives
  // that function's first line: "dedupe:12@/src/job.py#9". A module "python3" holds the interpreter.
  ProfileBuilder& folded(std::string_view lines);

  // The same for one stack, whose names are taken as they are and may hold any bytes.
  ProfileBuilder& stack(const std::vector<std::string>& names, int samples = 1);

  // Lines such as "main;grow 3": that many sampled blocks are allocated in the stack, or freed if the number
  // is negative. Each line takes the thread's next millisecond. Call it after any line that waits.
  ProfileBuilder& blocks(std::string_view lines, uint64_t size, uint32_t interval = 1);

  Profile build() const { return profile_; }

 private:
  struct Frame {
    std::string name;
    std::string module = "app";
    uint32_t line = 0;
    bool inlined = false;
  };

  static Frame parse_frame(std::string_view text);
  static std::vector<std::pair<std::vector<Frame>, int>> parse_lines(std::string_view lines);
  StackId stack_of(const std::vector<Frame>& frames);
  void add(const std::vector<Frame>& frames, int samples);
  void extend_lifetimes();
  ModuleId module_id(const std::string& name);
  Function script_function(const Frame& frame);
  FunctionId function_id(const Frame& frame);
  StackId child(StackId parent, const Location& location);

  Profile profile_;
  ThreadId thread_ = kNone;
  LabelSetId labels_ = kNone;
  std::map<std::pair<std::string, std::string>, FunctionId> functions_;
  std::map<std::vector<uint32_t>, LocationId> locations_;
  std::map<std::pair<StackId, LocationId>, StackId> stacks_;
};

inline Profile profile_from_folded(std::string_view lines) { return ProfileBuilder().folded(lines).build(); }

// 10 ms of CPU time in main;work. Then the metric "allocated": 3,000,000 bytes in main;reserve, and at 14 ms
// 500 bytes in main;copy.
Profile profile_with_allocations();

// Every function, location, stack and label set is there again, and every second sample uses the copies.
Profile with_rows_twice(Profile profile);

// Names that try to break out of a page, a terminal, a table or a CI log.
std::vector<std::string> hostile_names();

}  // namespace prof
