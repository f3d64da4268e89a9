#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/support/product.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

const std::string kEitherScale = "scale_audio or scale_video [folded]";
const std::string kEitherPack = "pack_left or pack_right [folded]";

void build_folded(const TempFolder& folder, const std::string& compiler, const std::string& link) {
  run_script(folder, fmt::format(R"(compile() {{ {0} -O2 -ffunction-sections -c "$SOURCES/folded.c" "$@"; }}
    compile -o first.o; compile -DSECOND_UNIT -o second.o; echo "volatile long sink;" >sink.c
    {0} -O2 first.o second.o sink.c {1})",
                                 compiler, link));
}

// The symbols that the function's calls are known to call.
std::set<std::string> callees_of(const std::string& caller, const std::string& path) {
  std::set<std::string> callees;
  for (const SymbolizedFrames& frames : frames_of_all_code(*open_symbols(path), path)) {
    if (frames.front().function.name == caller && !frames.back().callee.empty())
      callees.insert(frames.back().callee);
  }
  return callees;
}

void check_stacks(const FoldedStacks& stacks, const std::vector<std::pair<std::string, std::string>>& calls) {
  CAPTURE(stacks);
  for (const auto& [caller, callee] : calls) {
    CAPTURE(caller, callee);
    CHECK(stacks.has(caller + ";" + callee));
    for (const char* other : {"scale_audio", "scale_video", "pack_left", "pack_right"}) {
      if (other != callee) CHECK_FALSE(stacks.has(caller + ";" + other));
    }
  }
}

}  // namespace

TEST_CASE("a folded function is named by its call site, or else marked") {
  if (skipped_without({"ld.lld"})) return;
  const Recording recording;
  build_folded(recording.folder(), "gcc -g", "-fuse-ld=lld -Wl,--icf=all -o app");
  output_of(recording.record({.arguments = {"./app"}}));
  const std::vector<std::pair<std::string, std::string>> calls = {
      {"hear", "scale_audio"}, {"watch", "scale_video"},   {"left", "pack_left"},
      {"right", "pack_right"}, {"indirect", kEitherScale}, {"aliased", "fetch"}};
  check_stacks(recording.folded(), calls);

  // A profile that was read and written again has the same names.
  const std::string merged = recording.folder() / "merged.prof";
  REQUIRE(run_prof({"merge", "-o", merged, recording.file(), recording.file()}).status == 0);
  check_stacks(folded_of(merged), calls);
}

TEST_CASE("a call through the PLT names a folded function without debug information") {
  if (skipped_without({"ld.lld"})) return;
  const Recording recording;
  build_folded(recording.folder(), "gcc -fPIC -Dmain=enter",
               "-shared -fuse-ld=lld -Wl,--icf=all -o lib.so -Wl,-soname,$PWD/lib.so");
  recording.folder().write("main.c", "int enter(void);\nint main(void) { return enter(); }\n");
  run_script(recording.folder(), "gcc main.c lib.so -o app");
  output_of(recording.record({.arguments = {"./app"}}));
  check_stacks(recording.folded(),
               {{"hear", "scale_audio"}, {"watch", "scale_video"}, {"right", kEitherPack}});
}

TEST_CASE("folds by each linker and by gcc are found, and an alias is none") {
  if (skipped_without({"clang", "ld.lld", "ld.gold"})) return;
  const auto [compiler, link] = GENERATE(table<std::string, std::string>({
      {"clang -g -gsplit-dwarf", "-fuse-ld=lld -Wl,--icf=all"},
      // gold drops a static function's symbol. It folds across units only what has no unwind entry.
      {"gcc -g -gdwarf-4 -fno-ipa-icf -fno-asynchronous-unwind-tables -fno-unwind-tables",
       "-fuse-ld=gold -Wl,--icf=all"},
      {"gcc -g", ""},
      {"gcc -g -flto", ""},
  }));
  CAPTURE(compiler, link);
  const TempFolder folder;
  build_folded(folder, compiler, link + " -o app");
  const std::set<std::string> chains = chains_in(folder / "app");
  CAPTURE(chains);
  CHECK(chains.contains(kEitherPack));
  CHECK(chains.contains("fetch"));
  CHECK(callees_of("left", folder / "app") == std::set<std::string>{"pack_left"});
  CHECK(callees_of("right", folder / "app") == std::set<std::string>{"pack_right"});
  if (link.empty()) return;
  CHECK(chains.contains(kEitherScale));
  CHECK(callees_of("watch", folder / "app") == std::set<std::string>{"scale_video"});
}

TEST_CASE("a debug file alone tells which folded function is called") {
  const TempFolder folder;
  build_folded(folder, "gcc -g", "-Wl,--build-id=0xabcd12 -o app");
  run_script(folder, "mkdir debug; objcopy --only-keep-debug app debug/app.debug");
  ModuleSymbols symbols({}, "/gone/app", "abcd12", {.debug_directories = {folder / "debug"}});
  std::set<std::string> calls;
  for (const SymbolizedFrames& frames : frames_of_all_code(symbols, folder / "app"))
    calls.insert(frames.front().function.name + ">" + frames.back().callee);
  CHECK(calls.contains("right>pack_right"));
  CHECK(calls.contains(kEitherPack + ">"));
}

TEST_CASE("the jump that gcc leaves for an exported function is a fold, and a tail call is none") {
  const TempFolder folder;
  folder.write("lib.c", R"(extern volatile long sink;
    void report(long);
    #define STEP(n) if (sink == n) report(sink * factor);
    #define BODY(n) { STEP(n) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9) sink = 0; }
    void scale_audio(long factor) BODY(0)
    void scale_video(long factor) BODY(0)
    __attribute__((noinline)) void mix(long factor) BODY(1)
    void blend(long factor) { mix(factor); }
    long play(long n) { scale_video(n); return n; })");
  folder.write("use.c", "void scale_video(long);\nlong watch(long n) { scale_video(n); return n; }\n");
  run_script(folder, "gcc -O2 -g -fPIC -fvisibility=protected -shared -nostdlib lib.c use.c -o lib.so");
  const std::set<std::string> chains = chains_in(folder / "lib.so");
  CAPTURE(chains);
  CHECK(chains.contains(kEitherScale));
  CHECK(chains.contains("mix"));
  CHECK(callees_of("watch", folder / "lib.so") == std::set<std::string>{"scale_video"});
  CHECK_FALSE(callees_of("play", folder / "lib.so").contains("scale_audio"));
}

TEST_CASE("without debug information, constructors and C's usual aliases are no folds") {
  if (skipped_without({"ld.lld"})) return;
  const TempFolder folder;
  folder.write("lib.cpp", R"(extern volatile int sink;
    struct Mesh { Mesh(); int width(); int height(); };
    Mesh::Mesh() { sink = 1; }
    int Mesh::width() { return sink + 2; }
    int Mesh::height() { return sink + 2; }
    extern "C" void __fetch() { sink = 3; }
    extern "C" void fetch() __attribute__((alias("__fetch")));
    extern "C" void get() __attribute__((weak, alias("__fetch")));)");
  run_script(
      folder,
      "g++ -O2 -ffunction-sections -fPIC -shared -nostdlib -fuse-ld=lld -Wl,--icf=all lib.cpp -o lib.so");
  const std::set<std::string> chains = chains_in(folder / "lib.so");
  CAPTURE(chains);
  for (const char* name : {"Mesh::Mesh", "fetch", "Mesh::height or Mesh::width [folded]"})
    CHECK(chains.contains(name));
}

}  // namespace prof::test
