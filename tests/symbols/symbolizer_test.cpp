#include "collector/symbols/symbolizer.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstdlib>

#include "collector/base/clock.h"
#include "collector/profile/reader.h"
#include "collector/profile/writer.h"
#include "preload/shared/cpu.h"
#include "tests/support/process.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

struct NamedProfile {
  TempFolder folder;
  ProfileWriter writer{Descriptor(open((folder / "out.prof").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600))};
  Symbolizer symbolizer{writer, {}};
  std::vector<std::string> warnings;
  Profile profile;

  void finish() {
    warnings = symbolizer.finish();
    writer.finish();
    profile = read_profile(folder / "out.prof");
  }

  const Function& leaf_of(LocationId id) const {
    return profile.functions.at(profile.locations.at(id).frames.back().function);
  }

  ElfAddress build_app(const std::string& flags = "") const {
    return {
        std::stoull(run_script(folder, "g++ -O2 -g \"$SOURCES/inlined.cpp\" -o app " + flags + "; ./app"))};
  }
};

// This process's own perf map.
struct OwnPerfMap {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  ~OwnPerfMap() { unlink(path.c_str()); }

  void append(const std::string& line) const {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600));
    REQUIRE(write(file.get(), line.data(), line.size()) > 0);
  }
};

}  // namespace

TEST_CASE_METHOD(NamedProfile, "each address and each function is written once, from a file that is gone") {
  const ElfAddress address = build_app();
  Descriptor file = open_regular_file(folder / "app");
  run_script(folder, "rm app; echo other > app");
  const ModuleId module = symbolizer.add_module(folder / "app", "", std::move(file));
  const LocationId call = symbolizer.locate(module, address);
  const LocationId same_call = symbolizer.locate(module, {address.value - 1});
  const LocationId truncated = symbolizer.locate_marker(Marker::truncated);
  CHECK(symbolizer.locate(module, address) == call);
  CHECK(symbolizer.locate_marker(Marker::truncated) == truncated);
  CHECK(describe(symbolizer.names_of(call)) == inlined_chain());
  CHECK(symbolizer.names_of(truncated).front().function == marker_function(Marker::truncated));
  finish();

  CHECK(warnings.empty());
  CHECK(profile.locations.size() == 3);
  CHECK(profile.functions.size() == 4);
  CHECK(profile.modules.at(module).has_lines);
  CHECK(leaf_of(same_call).signature == "shapes::Square<long>::area(int) const");
  CHECK(leaf_of(same_call).start == 0);
  const Function& total = profile.functions.at(profile.locations.at(call).frames.front().function);
  CHECK(total.kind == FrameKind::native);
  CHECK(total.start != 0);
  CHECK(address.value - total.start < total.size);
  CHECK(profile.modules.at(module).machine == shared::kElfMachine);
  Function marker = marker_function(Marker::truncated);
  marker.module = profile.locations.at(truncated).module;
  CHECK(leaf_of(truncated) == marker);
}

TEST_CASE_METHOD(NamedProfile, "a file overwritten before it is read lends no names") {
  const bool with_build_id = GENERATE(true, false);
  const ElfAddress address = build_app(with_build_id ? "-Wl,--build-id=0x12345678" : "-Wl,--build-id=none");
  const ModuleId module = symbolizer.add_module(folder / "app", with_build_id ? "12345678" : "",
                                                open_regular_file(folder / "app"));
  run_script(folder, "g++ -O1 \"$SOURCES/inlined.cpp\" -o other; cat other > app");
  const LocationId call = symbolizer.locate(module, address);
  finish();
  CHECK_FALSE(leaf_of(call).named);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], Catch::Contains("overwritten"));
}

TEST_CASE_METHOD(NamedProfile, "JIT names arrive late, and a reused address gets a new location") {
  const OwnPerfMap map;
  const ModuleId jit = symbolizer.add_jit({getpid(), getuid(), 0});
  const RuntimeAddress address{0x1008};
  const LocationId first = symbolizer.locate_jit(jit, address, monotonic_now_ns());
  const LocationId unknown = symbolizer.locate_jit(jit, {0x5000}, monotonic_now_ns());
  CHECK_FALSE(symbolizer.names_of(first).front().function.named);
  CHECK(symbolizer.names_of(first).front().function.kind == FrameKind::generated);
  map.append("1000 10 JS:*early /app.js:1:1\n");
  symbolizer.catch_up();
  map.append("1000 10 JS:*later /app.js:9:1\n");
  LocationId second = first;
  REQUIRE(eventually(
      [&] { return (second = symbolizer.locate_jit(jit, address, monotonic_now_ns())) != first; }));
  symbolizer.end_jit(jit);
  finish();

  CHECK(leaf_of(first).name == "early");
  CHECK(leaf_of(second).name == "later");
  CHECK(leaf_of(second).kind == FrameKind::generated);
  CHECK(leaf_of(second).start == 0);
  CHECK_FALSE(leaf_of(unknown).named);
  CHECK(leaf_of(unknown).kind == FrameKind::generated);
  CHECK(profile.modules.at(jit).has_symbols);
}

TEST_CASE_METHOD(NamedProfile, "a generation has ids, rows and warnings of its own") {
  const ElfAddress address = build_app();
  const OwnPerfMap map;
  run_script(folder, "echo text > damaged");
  const ModuleId damaged = symbolizer.add_module("/damaged", "", open_regular_file(folder / "damaged"));
  const ModuleId app = symbolizer.add_module(folder / "app", "", open_regular_file(folder / "app"));
  const ModuleId jit = symbolizer.add_jit({getpid(), getuid(), 0});
  symbolizer.locate(damaged, address);
  symbolizer.locate(app, address);
  const LocationId late = symbolizer.locate_jit(jit, {0x1000}, monotonic_now_ns());
  symbolizer.locate_jit(jit, {0x2000}, monotonic_now_ns());
  symbolizer.catch_up();
  map.append("1000 10 just_in_time\n");
  Chunk first;
  std::vector<std::string> first_warnings;
  symbolizer.begin_generation([&] {
    first = writer.take_last();
    first_warnings = symbolizer.warnings_so_far();
  });
  CHECK(symbolizer.location_count() == 0);
  CHECK(symbolizer.locate(app, address) == 0);
  symbolizer.catch_up();
  map.append("2000 10 too_late\n");
  CHECK(symbolizer.finish().empty());
  const Chunk second = writer.take_last();

  CHECK(first_warnings.size() == 1);
  const auto& [last_id, last] = first.locations.back();
  CHECK(last_id == late);
  CHECK(first.functions.back().second.name == "just_in_time");
  REQUIRE(second.modules.size() == 1);
  CHECK(second.modules[0].first == app);
  CHECK(second.modules[0].second.has_lines);
  REQUIRE(second.locations.size() == 1);
  CHECK(second.locations[0].second.frames.front().function == 0);
  CHECK(second.functions.size() == second.locations[0].second.frames.size());
}

TEST_CASE("debuginfod is asked only when the user says so") {
  const TempFolder folder;
  const ElfAddress address{std::stoull(run_script(folder, R"(
    g++ -O2 -g "$SOURCES/inlined.cpp" -Wl,--build-id=0x12345678 -o app; ./app
    mkdir -p server/buildid/12345678; cp app server/buildid/12345678/debuginfo; strip app)"))};
  setenv("DEBUGINFOD_URLS", ("file://" + folder / "server").c_str(), 1);
  setenv("DEBUGINFOD_CACHE_PATH", (folder / "cache").c_str(), 1);
  CHECK_FALSE(open_symbols(folder / "app")->frames_at(address).front().function.named);
  CHECK_FALSE(file_exists(folder / "cache"));
  CHECK(describe(open_symbols(folder / "app", {.debuginfod = true})->frames_at(address)) == inlined_chain());
  unsetenv("DEBUGINFOD_URLS");
  unsetenv("DEBUGINFOD_CACHE_PATH");
}

}  // namespace prof::test
