// prof symbolize, on recordings of a stripped program.
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <filesystem>

#include "collector/profile/amendment.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/writer.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/product.h"
#include "tests/symbols/built_module.h"

namespace prof::test {
namespace {

using Catch::Contains;

// Made once: the program with all its debug information, its debug file, and a recording of a stripped copy
// that no longer exists.
struct StrippedRecording : Recording {
  StrippedRecording() {
    run_script(folder(), R"(gcc -O2 -g "$SOURCES/labelled.c" -Wl,--build-id=0xabcdef01 -o full
      objcopy --only-keep-debug full full.debug; strip full -o app
      gcc -O1 -g "$SOURCES/labelled.c" -Wl,--build-id=0xabcdef02 -o other)");
    output_of(record({.arguments = {"./app"}}, {"--wall"}));
    run_script(folder(), "rm app");
  }
};

const Recording& original() {
  static const StrippedRecording recording;
  return recording;
}

struct Workspace {
  TempFolder folder;
  const std::string bytes = read_text(original().file());
  const std::string file = folder.write("a.prof", bytes);
  const std::string debug_file = folder.copy(original().folder() / "full.debug", "debug/anything");

  Outcome symbolize(std::vector<std::string> arguments = {"a.prof", "--debug-dir", "debug"}) const {
    arguments.insert(arguments.begin(), {prof_path(), "symbolize"});
    return run({.arguments = arguments, .directory = folder.path()});
  }
  bool is_named(const std::string& name = "a.prof") const {
    return folded_of(folder / name).has("main;outer;inner");
  }
};

ModuleId module_of_app(const Profile& profile) {
  return static_cast<ModuleId>(std::ranges::find(profile.modules, "abcdef01", &Module::build_id) -
                               profile.modules.begin());
}

}  // namespace

TEST_CASE_METHOD(
    Workspace, "symbolize gives the names of a recording with debug information, and changes nothing else") {
  const Profile before = read_profile(file);
  REQUIRE_FALSE(is_named());
  const Outcome outcome = symbolize();
  CAPTURE(outcome);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("wrote a.prof") && !Contains("abcdef01"));
  CHECK(is_named());

  Profile after = read_profile(file);
  const ModuleId app = module_of_app(after);
  CHECK(after.modules.at(app).has_lines);
  const auto full = open_symbols(original().folder() / "full");
  std::set<FunctionId> used;
  for (LocationId id = 0; id < after.locations.size(); ++id) {
    const Location& location = after.locations[id];
    for (const SourceFrame& frame : location.frames) used.insert(frame.function);
    if (!before.locations[id].callee.empty()) CHECK(location.callee == before.locations[id].callee);
    if (location.module != app) continue;
    symbols::SymbolizedFrames expected = full->frames_at({location.address});
    REQUIRE(location.frames.size() == expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i].function.module = app;
      CHECK(after.functions[location.frames[i].function] == expected[i].function);
      CHECK(location.frames[i].line == expected[i].line);
    }
  }
  for (const Function& function : after.functions) CHECK((function.module != app || function.named));
  REQUIRE_FALSE(before.spans.empty());
  REQUIRE_FALSE(before.label_sets.empty());
  std::tie(after.modules, after.functions, after.locations) =
      std::tie(before.modules, before.functions, before.locations);
  CHECK(after == before);

  // Neither the same files nor none at all change it again.
  const std::string named = read_text(file);
  CHECK_THAT(symbolize().err, Contains("a.prof is unchanged"));
  CHECK(symbolize({"a.prof"}).status == 0);
  CHECK(read_text(file) == named);
}

TEST_CASE_METHOD(Workspace, "symbolize finds a file by its build id, and uses no other") {
  for (const auto& [source, place] : {std::pair("full.debug", "tree/.build-id/ab/cdef01.debug"),
                                      {"full", "nested/a/b/renamed.bin"},
                                      {"full.debug", "flat/app.debug"}}) {
    CAPTURE(place);
    const std::string top = *std::filesystem::path(place).begin();
    folder.copy(original().folder() / "other", top + "/app");
    run_script(folder,
               fmt::format("mkfifo {0}/fifo; ln -s . {0}/loop; head -c 900 debug/anything >{0}/cut", top));
    const Outcome without = symbolize({"a.prof", "--debug-dir", top});
    CHECK(without.status == 0);
    CHECK_THAT(without.err, Contains("another build") && Contains("/app (build id abcdef01)"));
    CHECK(read_text(file) == bytes);

    folder.copy(original().folder() / source, place);
    CHECK_THAT(symbolize({"a.prof", "--debug-dir", top, "-o", "b.prof"}).err, !Contains("another build"));
    CHECK(is_named("b.prof"));
    CHECK(read_text(file) == bytes);
  }
}

TEST_CASE_METHOD(Workspace, "symbolize trusts no path, and skips a module without a build id") {
  Profile profile = read_profile(file);
  Module& app = profile.modules.at(module_of_app(profile));
  const bool has_id = GENERATE(true, false);
  app.path = original().folder() / (has_id ? "other" : "full");
  if (!has_id) app.build_id.clear();
  write_profile(profile, file);
  CHECK_THAT(symbolize({"a.prof"}).err, Contains(has_id ? "abcdef01" : "which has no build id"));
  CHECK_FALSE(folded_of(file).has("main"));
}

TEST_CASE_METHOD(Workspace, "symbolize keeps every byte of a cut, damaged or newer file") {
  const std::string unknown_field = frame_chunk("\xa2\x06\x03new\x60\x01");  // field 100, and "finished"
  std::string damaged = unknown_field;
  damaged.back() ^= 1;
  const auto [kept, tail] = GENERATE_COPY(table<std::string, std::string>(
      {{unknown_field, ""}, {"", unknown_field.substr(0, 15)}, {"", damaged + unknown_field}}));
  folder.write("a.prof", bytes + kept + tail);
  REQUIRE(symbolize().status == 0);
  CHECK(is_named());
  CHECK(read_text(file).starts_with(bytes + kept));
  CHECK(read_text(file).ends_with(tail));
  CHECK(read_profile(file, {.quiet = true}).summary.finished == tail.empty());
}

TEST_CASE_METHOD(Workspace, "symbolize replaces a file through any of its names, and keeps its mode") {
  run_script(folder, "chmod 640 a.prof; ln -s a.prof link");
  REQUIRE(symbolize({"link", "--debug-dir", "debug", "-o", "./a.prof"}).status == 0);
  CHECK(is_named("link"));
  CHECK(run_script(folder, "stat -c %a a.prof") == "640\n");
  CHECK(names_in(folder.path()) == std::vector<std::string>{"a.prof", "debug", "link"});
}

TEST_CASE_METHOD(Workspace, "symbolize refuses in one line what it cannot do, and leaves its input") {
  const std::string prof = folder.copy(prof_path());
  run_script(folder, "mkdir locked; cp a.prof locked; chmod 666 a.prof locked/a.prof; chmod 555 locked");
  for (const auto& [command, cause] :
       {std::pair("$0 symbolize a.prof --debug-dir nowhere", "nowhere: No such file"),
        {"$0 symbolize a.prof --debug-dir a.prof", "Not a directory"},
        {"$0 symbolize debug/anything", "not a profile"},
        {"$0 symbolize a.prof --debug-dir debug -o nowhere/b.prof", "cannot write nowhere/b.prof"},
        {"$0 symbolize locked/a.prof --debug-dir debug", "Permission denied; -o writes another file"},
        {"cat a.prof | $0 symbolize /dev/stdin --debug-dir debug", "not a regular file"},
        {"ulimit -f 1; trap '' XFSZ; $0 symbolize a.prof --debug-dir debug", "File too large"}}) {
    const Outcome outcome =
        run({.arguments = {"sh", "-c", command, prof}, .directory = folder.path(), .ordinary_user = true});
    CAPTURE(command, outcome);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Contains(cause));
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
  }
  run_script(folder, "chmod 755 locked");
  CHECK(read_text(file) == bytes);
  CHECK(names_in(folder.path()) == std::vector<std::string>{"a.prof", "debug", "locked", "prof"});
}

TEST_CASE_METHOD(Workspace, "a file that is being recorded, or changes meanwhile, is not replaced") {
  const std::string live = folder / "live.prof";
  ProfileWriter writer(Descriptor(open(live.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));
  const ReadOptions at_once{.patience = {}, .quiet = true};
  CHECK_THROWS_WITH(check_replaceable(read_profile_file(live, at_once)), Contains("still being recorded"));
  writer.publish();
  CHECK_THAT(symbolize({"live.prof"}).err, Contains("still being recorded"));
  CHECK(symbolize({"live.prof", "-o", "copy.prof"}).status == 0);
  const ProfileFile earlier = read_profile_file(live);
  writer.finish();
  CHECK(symbolize({"live.prof"}).status == 0);
  const std::string finished = read_text(live);
  CHECK_THROWS_WITH(write_amended_profile(earlier, {}, live), Contains("changed while it was read"));
  CHECK(read_text(live) == finished);
}

TEST_CASE_METHOD(Workspace, "symbolize names equal rows alike") {
  write_profile(with_rows_twice(read_profile(file)), folder / "twice.prof");
  write_profile(read_profile(file), file);
  REQUIRE(symbolize().status == 0);
  REQUIRE(symbolize({"twice.prof", "--debug-dir", "debug"}).status == 0);
  CHECK(is_named("twice.prof"));
  CHECK(run_prof({"report", folder / "twice.prof", "-n0"}).out == run_prof({"report", file, "-n0"}).out);
}

TEST_CASE_METHOD(Workspace, "symbolize names a merge of named and unnamed profiles") {
  REQUIRE(symbolize({"a.prof", "--debug-dir", "debug", "-o", "named.prof"}).status == 0);
  REQUIRE(run_prof({"merge", folder / "named.prof", file, "-o", file}).status == 0);
  REQUIRE(symbolize().status == 0);
  CHECK(folded_of(file).seconds("main;outer") ==
        Approx(2 * folded_of(folder / "named.prof").seconds("main;outer")).epsilon(0.001));
}

TEST_CASE_METHOD(Workspace, "symbolize asks a debuginfod server only when told to, and checks its answer") {
  const auto ask = [&](const std::string& source, const std::string& flag) {
    folder.copy(original().folder() / source, source + "/buildid/abcdef01/debuginfo");
    return run({.arguments = {"sh", "-c", "$0 symbolize a.prof " + flag, prof_path()},
                .environment = {{"DEBUGINFOD_URLS", "file://" + folder / source},
                                {"DEBUGINFOD_CACHE_PATH", folder / source + "/cache"}},
                .directory = folder.path()});
  };
  ask("full.debug", "");
  CHECK_FALSE(file_exists(folder / "full.debug/cache"));
  CHECK_THAT(ask("other", "--debuginfod").err, Contains("another build"));
  CHECK(read_text(file) == bytes);
  ask("full.debug", "--debuginfod");
  CHECK(is_named());
}

TEST_CASE("symbolize names files of the first release and of either CPU") {
  const auto [name, target] =
      GENERATE(table<std::string, std::string>({{"tests/profile/version1_recording.prof", "x86_64"},
                                                {"tests/recording/aarch64_recording.prof", "aarch64"}}));
  if (skipped_without({"clang", "ld.lld"})) return;
  const TempFolder folder;
  const std::string file = folder.copy(source_path(name), "a.prof");
  const Profile before = read_profile(file);
  // A stand-in for the debug file of some unnamed function, with a label at its start.
  const auto unnamed = std::ranges::find_if(before.locations, [&](const Location& location) {
    const Function& function = before.functions[location.frames[0].function];
    return !function.named && function.start != 0 && !before.modules[location.module].build_id.empty();
  });
  REQUIRE(unnamed != before.locations.end());
  const uint64_t start = before.functions[unnamed->frames[0].function].start;
  folder.write("a.s", fmt::format("found_later: .fill {}\n", unnamed->address + 1 - start));
  run_script(folder, fmt::format("mkdir debug; clang --target={}-linux-gnu -c a.s\n"
                                 "ld.lld a.o -e0 -Ttext={:#x} --build-id=0x{} -o full\n"
                                 "llvm-objcopy --only-keep-debug full debug/a",
                                 target, start, before.modules[unnamed->module].build_id));
  REQUIRE(run_prof({"symbolize", file, "--debug-dir", folder / "debug"}).status == 0);

  const Profile after = read_profile(file);
  const auto name_at = [](const Profile& profile, size_t id) {
    return profile.functions[profile.locations[id].frames[0].function];
  };
  CHECK(name_at(after, unnamed - before.locations.begin()).name == "found_later");
  for (size_t id = 0; id < before.locations.size(); ++id) {
    if (before.locations[id].module != unnamed->module || name_at(before, id).named)
      CHECK(name_at(after, id).name == name_at(before, id).name);
  }
  CHECK(after.samples == before.samples);
  CHECK(after.metrics == before.metrics);
}

TEST_CASE("symbolize names folded functions by their call sites, with or without the binary") {
  if (skipped_without({"ld.lld"})) return;
  const Recording recording;
  run_script(recording.folder(), R"(mkdir debug; echo "volatile long sink;" >sink.c
    compile() { gcc -g -O2 -ffunction-sections -c "$SOURCES/folded.c" "$@"; }
    compile -o first.o; compile -DSECOND_UNIT -o second.o
    gcc first.o second.o sink.c -fuse-ld=lld -Wl,--icf=all,--build-id -o app
    objcopy --only-keep-debug app debug/a; strip app)");
  output_of(recording.record({.arguments = {"./app"}}));
  const std::string named = recording.folder() / "named.prof";
  for (const char* change : {"", "rm app"}) {
    run_script(recording.folder(), change);
    REQUIRE(
        run_prof({"symbolize", recording.file(), "--debug-dir", recording.folder() / "debug", "-o", named})
            .status == 0);
    const FoldedStacks stacks = folded_of(named);
    CAPTURE(change, stacks);
    for (const char* chain : {"hear;scale_audio", "watch;scale_video", "left;pack_left", "right;pack_right",
                              "indirect;scale_audio or scale_video [folded]"})
      CHECK(stacks.has(chain));
    // A merge stores the names that the callers gave.
    REQUIRE(run_prof({"merge", named, "-o", named}).status == 0);
    CHECK_THAT(run_prof({"symbolize", named, "--debug-dir", recording.folder() / "debug"}).err,
               Contains("unchanged"));
  }
}

}  // namespace prof::test
