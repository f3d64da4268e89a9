#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

// Leaves lib.so, of three units.
void build_units(const TempFolder& folder, const std::string& compiler) {
  run_script(folder,
             fmt::format(R"(for n in 1 2 3; do {} -O2 -g -fPIC -DUNIT=$n -c "$SOURCES/units.c" -o $n.o; done
    gcc -shared -nostdlib 1.o 2.o 3.o -o lib.so)",
                         compiler));
}

void build_package(const TempFolder& folder, const std::string& compiler = "gcc -gdwarf-4") {
  build_units(folder, compiler + " -gsplit-dwarf");
  run_script(folder, "llvm-dwp 3.dwo 1.dwo 2.dwo -o lib.so.dwp; rm *.dwo");
}

struct Described {
  std::string frames;
  std::vector<std::string> warnings;
};

Described describe_library(const TempFolder& folder) {
  const auto symbols = open_symbols(folder / "lib.so", {.debug_directories = {folder / "debug"}});
  Described described;
  for (const SymbolizedFrames& frames : frames_of_all_code(*symbols, folder / "lib.so"))
    described.frames += describe(frames) + "\n";
  described.warnings = symbols->warnings();
  return described;
}

}  // namespace

TEST_CASE("a DWARF package gives every address the frames that unsplit DWARF does") {
  if (skipped_without({"clang", "dwp", "llvm-dwp"})) return;
  const auto [compiler, packer] = GENERATE(table<std::string, std::string>({
      {"gcc -gdwarf-4", "dwp"},
      {"gcc -gdwarf-5", "llvm-dwp"},
      {"clang -gdwarf-4 -fsplit-dwarf-inlining", "llvm-dwp"},
      {"clang -gdwarf-5", "llvm-dwp"},
  }));
  CAPTURE(compiler);
  const TempFolder folder;
  build_units(folder, compiler);
  const std::string expected = describe_library(folder).frames;
  for (const char* inlined : {"; inner1 units.c:", "; inner2 units.c:", "; inner3 units.c:"})
    REQUIRE_THAT(expected, Catch::Contains(inlined));

  build_units(folder, compiler + " -gsplit-dwarf");
  CHECK(describe_library(folder).frames == expected);
  run_script(folder, packer + " 3.dwo 1.dwo 2.dwo -o lib.so.dwp; rm *.dwo");
  const Described packed = describe_library(folder);
  CHECK(packed.frames == expected);
  CHECK(packed.warnings.empty());
}

TEST_CASE("DWARF that has gone unused is freed, and gives the same frames again from files that are gone") {
  if (skipped_without({"llvm-dwp"})) return;
  const TempFolder folder;
  build_package(folder);
  run_script(folder, R"(cp lib.so copy; objcopy --only-keep-debug --compress-debug-sections lib.so lib.debug
    strip lib.so; objcopy --add-gnu-debuglink=lib.debug lib.so)");
  const auto symbols = open_symbols(folder / "lib.so");
  const auto describe_all = [&] {
    std::string text;
    for (const SymbolizedFrames& frames : frames_of_all_code(*symbols, folder / "copy"))
      text += describe(frames) + "\n";
    return text;
  };
  const std::string expected = describe_all();
  REQUIRE_THAT(expected, Catch::Contains("; inner2 units.c:"));
  run_script(folder, "rm lib.*");
  for (int round = 0; round < 2; ++round) {
    CHECK_FALSE(symbols->release_unused_dwarf());
    CHECK(symbols->release_unused_dwarf());
    CHECK(symbols->has_lines());
    CHECK(describe_all() == expected);
  }
  CHECK(symbols->warnings().empty());
}

TEST_CASE("rustc's DWARF package is read") {
  if (skipped_without({"rustc"})) return;
  const TempFolder folder;
  folder.write("shapes.rs", R"(#![no_std]
    mod inner { #[inline(always)] pub fn triple(x: u64) -> u64 { x.wrapping_mul(x) ^ 3 } }
    #[inline(never)] pub fn total(x: u64) -> u64 { inner::triple(x) }
    #[no_mangle] pub fn enter(x: u64) -> u64 { total(x) }
    #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} })");
  // Before 1.65 the option is unstable.
  run_script(folder, R"(RUSTC_BOOTSTRAP=1 rustc -O -g -C panic=abort --crate-type cdylib shapes.rs \
    -Z unstable-options -C split-debuginfo=packed; rm -f *.dwo; ls *.dwp)");
  CHECK(chains_in(folder / "libshapes.so").contains("shapes::total;shapes::inner::triple"));
}

TEST_CASE("a DWARF package is found beside the debug file and in a debug folder, compressed or not") {
  if (skipped_without({"llvm-dwp"})) return;
  const TempFolder folder;
  build_package(folder);
  const std::string expected = describe_library(folder).frames;
  REQUIRE_THAT(expected, Catch::Contains("inner2"));
  for (const char* step :
       {"mkdir debug .debug; mv lib.so.dwp debug", "objcopy --compress-debug-sections=zstd debug/lib.so.dwp",
        R"(objcopy --only-keep-debug lib.so .debug/names.dbg; strip lib.so
                              objcopy --add-gnu-debuglink=.debug/names.dbg lib.so; mv debug/lib.so.dwp .debug)",
        "mv .debug/lib.so.dwp .debug/names.dbg.dwp; mkfifo lib.so.dwp"}) {
    CAPTURE(step);
    run_script(folder, step);
    CHECK(describe_library(folder).frames == expected);
  }
}

TEST_CASE("a DWARF package of another build is never used") {
  if (skipped_without({"llvm-dwp"})) return;
  const TempFolder folder;
  build_package(folder, "gcc -gdwarf-4 -Dinner=stale");
  run_script(folder, "mv lib.so.dwp stale");
  build_package(folder);
  run_script(folder, "mv lib.so.dwp right; mv stale lib.so.dwp");
  const Described stale = describe_library(folder);
  CHECK_THAT(stale.frames,
             Catch::Contains("outer2") && !Catch::Contains("stale") && !Catch::Contains("inner"));
  REQUIRE(stale.warnings.size() == 1);
  CHECK_THAT(stale.warnings[0], Catch::Contains("lib.so.dwp is damaged, incomplete or from another build"));

  run_script(folder, "mkdir debug; mv right debug/lib.so.dwp");
  CHECK_THAT(describe_library(folder).frames, Catch::Contains("inner2"));
}

TEST_CASE("a damaged DWARF package leaves every function its name") {
  if (skipped_without({"llvm-dwp"})) return;
  const TempFolder folder;
  build_package(folder, GENERATE("gcc -gdwarf-4", "gcc -gdwarf-5"));
  const uint64_t start = address_of_symbol(folder, "lib.so", "outer2");
  const std::string whole = read_text(folder / "lib.so.dwp");
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    std::string bytes = whole;
    for (int i = 0; i <= round % 20; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    folder.write("lib.so.dwp", bytes);
    const auto symbols = open_symbols(folder / "lib.so");
    for (const uint64_t offset : {0, 20, 40})
      REQUIRE(symbols->frames_at({start + offset}).front().function.name == "outer2");
  }
}

}  // namespace prof::test
