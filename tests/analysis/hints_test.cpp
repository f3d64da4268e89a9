#include "collector/analysis/hints.h"

#include <catch2/catch.hpp>

#include "collector/analysis/quality.h"
#include "tests/profile/profile_builder.h"

namespace prof {
namespace {

using Catch::Contains;

// Unnamed generated code below a function of `module`.
Profile profile_with_jit(const std::string& program, const std::string& module) {
  Profile profile =
      ProfileBuilder().thread("main", program).folded("call@" + module + ";x+0x1@x 300").build();
  profile.modules.back().kind = ModuleKind::jit;
  profile.modules.back().has_symbols = false;
  profile.functions.back().kind = FrameKind::generated;
  return profile;
}

std::string hint_of(const Profile& profile) { return analysis::assess_quality(profile).hints.at(0); }

}  // namespace

TEST_CASE("the hint for generated code goes by the runtime, and asks for no flag that was given") {
  Profile java = profile_with_jit("gradle", "libjvm.so");
  CHECK_THAT(hint_of(java), Contains("100.0%") && Contains("record with --jit"));
  java.processes.at(0).arguments = {"java", "-XX:+DumpPerfMapAtExit"};
  CHECK_THAT(hint_of(java), Contains("killed") && !Contains("--jit") && !Contains("-XX"));
  java.processes.at(0).arguments.clear();
  java.summary.jit = true;
  CHECK_THAT(hint_of(java), Contains("wrote no perf map") && !Contains("--jit"));
  java.modules.back().has_symbols = true;
  CHECK_THAT(hint_of(java), Contains("discarded") && !Contains("--jit"));
  CHECK_THAT(analysis::why_no_lines(java, java.functions.back()), Contains("generated") && !Contains("-g"));

  CHECK_THAT(hint_of(profile_with_jit("node", "app")), Contains("--jit"));
  // Neither is a runtime whose flag would help.
  for (const char* program : {"node_exporter", "python3.12"})
    CHECK_THAT(hint_of(profile_with_jit(program, "app")), Contains("jitdump") && !Contains(" -"));
  Profile ruby = profile_with_jit("ruby3.3", "app");
  CHECK_THAT(hint_of(ruby), Contains("--yjit-perf"));
  ruby.processes.at(0).arguments = {"ruby", "--yjit-perf"};
  CHECK_THAT(hint_of(ruby), !Contains("--yjit-perf"));
}

TEST_CASE("the hint for a file goes by what it has, and by where its debug file was sought") {
  Profile profile = profile_from_folded("main;y+0x1@y 200");
  Module& module = profile.modules.back();
  module = {.path = "/usr/lib/libc.so.6", .build_id = "ab12", .machine = 62};
  CHECK_THAT(hint_of(profile),
             Contains("libc6-dbg") && Contains("prof symbolize") && Contains("--debuginfod"));
  module.missed_in_debuginfod = true;
  CHECK_THAT(hint_of(profile), !Contains("--debuginfod"));
  module.path = "/home/me/libmine.so";
  CHECK_THAT(hint_of(profile), Contains("prof symbolize FILE --debug-dir"));
  module.missed_in_debug_dirs = true;
  CHECK_THAT(hint_of(profile), Contains("ab12") && !Contains("--debug-dir"));
  module.build_id.clear();
  CHECK_THAT(hint_of(profile), Contains("no build id") && !Contains("symbolize"));
  module.has_symbols = true;
  CHECK_THAT(hint_of(profile), !Contains("strip"));
  CHECK_THAT(analysis::why_no_lines(profile, profile.functions.back()), Contains("-g"));
  module.has_lines = true;
  CHECK_THAT(analysis::why_no_lines(profile, profile.functions.back()), !Contains("-g"));
}

TEST_CASE("one who asked for the timer is not told to change a kernel setting") {
  Profile profile = profile_from_folded("main 500");
  profile.summary.clock = "timer";
  profile.summary.frequency_hz = 4000;
  profile.summary.timer_asked = true;
  CHECK_THAT(hint_of(profile), Contains("default clock") && !Contains("sysctl"));
}

}  // namespace prof
