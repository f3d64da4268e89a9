#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "collector/elf/byte_cursor.h"
#include "preload/shared/cpu.h"
#include "tests/support/strings.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

// Builds sources/inlined.cpp as `app`, runs it, then reworks it. Returns the address that it printed.
ElfAddress build_inlined(const TempFolder& folder, const std::string& compiler,
                         const std::string& rework = "") {
  return {std::stoull(
      run_script(folder, compiler + " -O2 -g \"$SOURCES/inlined.cpp\" -o app; ./app; " + rework))};
}

void check_inlined_chain(const std::string& compiler, const std::string& rework = "") {
  CAPTURE(compiler, rework);
  const TempFolder folder;
  const ElfAddress address = build_inlined(folder, compiler, rework);
  const auto symbols = open_symbols(folder / "app", {.debug_directories = {folder / "debug"}});
  const SymbolizedFrames frames = symbols->frames_at(address);
  CHECK(describe(frames) == inlined_chain());
  CHECK(frames.front().function.signature == "shapes::total(long, char const*)");
  CHECK(frames.back().file == source_path("tests/symbols/sources/inlined.cpp"));
  CHECK(frames.back().function.file == frames.back().file);
  CHECK(frames.back().function.line == inlined_source_line("declares area"));
  CHECK(address.value - frames.front().function.start < frames.front().function.size);
  CHECK(frames.back().function.start == 0);
  CHECK(symbols->machine() == shared::kElfMachine);
  CHECK(symbols->warnings().empty());
}

const std::string kSplitOff = "objcopy --only-keep-debug app app.dbg; strip app; ";
const std::string kLinkToIt = "objcopy --add-gnu-debuglink=app.dbg app; ";
const std::string kFileByBuildId = R"(
  id=$(readelf -n app | awk '/Build ID/ { print substr($3, 1, 2) "/" substr($3, 3) }')
  mkdir -p debug/.build-id/${id%/*}; mv app.dbg debug/.build-id/$id.debug; )";

}  // namespace

TEST_CASE("gcc builds give the same inlined functions and lines") {
  if (skipped_without({"g++", "ld.gold", "ld.lld"})) return;
  for (const char* flags :
       {"", "-no-pie", "-static", "-fuse-ld=gold", "-fuse-ld=lld", "-gdwarf-4", "-gdwarf64", "-flto",
        "-flto -gdwarf-4 -gz", "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4",
        "-ffunction-sections -Wl,--gc-sections", "-fdebug-types-section"}) {
    check_inlined_chain(std::string("g++ ") + flags);
  }
}

TEST_CASE("clang builds give the same inlined functions and lines") {
  if (skipped_without({"clang++", "ld.gold", "ld.lld"})) return;
  for (const char* flags : {"", "-no-pie -fuse-ld=gold", "-fuse-ld=lld -gdwarf-4", "-fuse-ld=lld -flto",
                            "-fuse-ld=lld -flto=thin -gz", "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4"}) {
    check_inlined_chain(std::string("clang++ ") + flags);
  }
}

TEST_CASE("compressed sections and separate debug files give them too") {
  if (skipped_without({"g++", "dwz"})) return;
  for (const char* format : {"zlib", "zlib-gnu", "zstd"}) {
    check_inlined_chain("g++", fmt::format("objcopy --compress-debug-sections={} app", format));
  }
  check_inlined_chain("g++", "objcopy --remove-section .debug_aranges app");
  check_inlined_chain("g++", "strip --keep-section='.debug_*' app");
  check_inlined_chain("g++", kSplitOff + kFileByBuildId);
  check_inlined_chain("g++", kSplitOff + kLinkToIt);
  check_inlined_chain("g++ -Wl,--build-id=none", kSplitOff + kLinkToIt + "mkdir .debug; mv app.dbg .debug");
  check_inlined_chain("g++", "mkdir debug; cp app debug; strip app");
  check_inlined_chain("g++", "cp app twin; dwz -m common.debug app twin; test -s common.debug");
  check_inlined_chain("g++", R"(cp app twin; dwz -m common -M /usr/lib/debug/.dwz/common app twin
    mkdir -p debug/.dwz; objcopy --compress-debug-sections=zstd common debug/.dwz/common; rm common; )" +
                                 kSplitOff + "objcopy --compress-debug-sections app.dbg; " + kFileByBuildId);
}

TEST_CASE("code that the linker dropped lends its lines to no other") {
  const TempFolder folder;
  std::string source = "int main(void) { return 0; }\nvolatile int sink;\nvoid dropped(void) {\n";
  for (int i = 0; i < 800; ++i) source += "sink = 1;\n";
  folder.write("app.c", source + "}\n");
  run_script(folder, "gcc -g -pie -fPIE -ffunction-sections -Wl,--gc-sections app.c -o app");
  const uint64_t main_start = address_of_symbol(folder, "app", "main");
  const auto symbols = open_symbols(folder / "app");
  for (uint64_t offset = 0; offset < 11; ++offset) {
    const SymbolizedFrames frames = symbols->frames_at({main_start + offset});
    CHECK(frames.front().function.name == "main");
    CHECK(frames.front().line <= 1);
  }
}

TEST_CASE("MiniDebugInfo names the physical function") {
  if (skipped_without({"g++", "xz"})) return;
  const TempFolder folder;
  const ElfAddress address = build_inlined(
      folder, "g++",
      kSplitOff + "strip -g app.dbg; xz app.dbg; objcopy --add-section .gnu_debugdata=app.dbg.xz app");
  const auto symbols = open_symbols(folder / "app");
  CHECK(describe(symbols->frames_at(address)) == "shapes::total");
  CHECK(symbols->has_symbols());
  CHECK_FALSE(symbols->has_lines());
}

TEST_CASE("a debug file from another build is never used") {
  const std::string compiler = GENERATE("g++", "g++ -Wl,--build-id=none");
  const TempFolder folder;
  const ElfAddress address = build_inlined(
      folder, compiler, kSplitOff + kLinkToIt + compiler + " -O1 -g \"$SOURCES/inlined.cpp\" -o app.dbg");
  const auto symbols = open_symbols(folder / "app");
  CHECK_FALSE(symbols->frames_at(address).front().function.named);
  REQUIRE(symbols->warnings().size() == 1);
  CHECK_THAT(symbols->warnings()[0], Catch::Contains("app.dbg: it is from another build"));
}

TEST_CASE("a FIFO in place of a debug file is not waited for") {
  if (skipped_without({"dwz"})) return;
  const TempFolder folder;
  ElfAddress address;
  SECTION("debuglink") {
    address = build_inlined(folder, "g++",
                            "cp app app.dbg; strip -g app; " + kLinkToIt + "rm app.dbg; mkfifo app.dbg");
  }
  SECTION("split DWARF") {
    address = build_inlined(folder, "g++ -gsplit-dwarf", "f=$(ls *.dwo); rm $f; mkfifo $f");
  }
  SECTION("dwz") {
    address =
        build_inlined(folder, "g++", "cp app twin; dwz -m $PWD/common app twin; rm common; mkfifo common");
  }
  const SymbolizedFrames frames = open_symbols(folder / "app")->frames_at(address);
  CHECK(frames.size() == 1);
  CHECK(frames.front().function.name == "shapes::total");
}

TEST_CASE("Rust functions are demangled, inlined ones too") {
  if (skipped_without({"rustc"})) return;
  const std::string mangling = GENERATE("", "-C symbol-mangling-version=v0");
  const TempFolder folder;
  folder.write("shapes.rs", R"(#![no_std]
    mod inner { #[inline(always)] pub fn triple(x: u64) -> u64 { x.wrapping_mul(x) ^ 3 } }
    #[inline(never)] pub fn total(x: u64) -> u64 { inner::triple(x) })");
  const std::string start =
      run_script(folder, "rustc -O -g --crate-type lib --emit obj shapes.rs " + mangling + R"(
    gcc -shared shapes.o -o shapes.so; nm shapes.so | awk '/total/ { print $1 }')");
  const auto symbols = open_symbols(folder / "shapes.so");
  const uint64_t address = std::stoull(start, nullptr, 16);
  std::string seen;
  for (uint64_t offset = 0; offset < 8; ++offset)
    seen += describe(symbols->frames_at({address + offset})) + "\n";
  CHECK_THAT(seen, Catch::Contains("shapes::total shapes.rs:3; shapes::inner::triple shapes.rs:2"));
}

TEST_CASE("Go functions keep their dots and their names when stripped, however they are linked") {
  if (skipped_without({"go", "ld.lld"})) return;
  const TempFolder folder;
  folder.write("pure.go", R"(package main
//go:noinline
func part(x int) int { return x * x }
//go:noinline
func cold(x int) int { return x + 2 }
func main() { println(part(cold(3))) })");
  run_script(folder, "cp \"$SOURCES/mixed.go\" .");
  for (const std::string build : {"pure.go", "-buildmode=pie pure.go", "mixed.go", "-buildmode=pie mixed.go",
                                  "-buildmode=c-shared mixed.go", "-ldflags=-linkmode=internal mixed.go",
                                  "-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld mixed.go"}) {
    CAPTURE(build);
    run_script(folder, "GOTOOLCHAIN=local go build -o app " + build +
                           "; strip -g app -o symbols; strip app -o stripped");
    const auto start_of = [&](const char* symbol) { return address_of_symbol(folder, "app", symbol); };
    const auto function_at = [&](const char* file, const char* symbol) {
      return open_symbols(folder / file)->frames_at({start_of(symbol) + 1}).front().function;
    };
    CHECK_THAT(function_at("app", "main.part").file, Catch::EndsWith(".go"));
    for (const char* file : {"app", "symbols", "stripped"}) {
      CAPTURE(file);
      CHECK(function_at(file, "main.part").name == "main.part");
      CHECK(function_at(file, "main.part").start == start_of("main.part"));
      CHECK(function_at(file, "main.cold").name == "main.cold");
      CHECK(function_at(file, "runtime.goexit.abi0").name == "runtime.goexit");
    }
    // Go 1.26 leaves the start of the text out of the table's header.
    std::string stripped = read_text(folder / "stripped");
    for (size_t at = 0; at + 32 <= stripped.size(); at += 8) {
      const auto word = elf::ByteCursor(stripped, at).read<uint64_t>();
      if ((word & 0xff00'ffff'ffff'fffe) == 0x0800'0000'ffff'fff0) stripped.replace(at + 24, 8, 8, '\0');
    }
    folder.write("newer", stripped);
    folder.write("sectionless", without_section_headers(stripped));
    for (const char* file : {"newer", "sectionless"}) {
      CAPTURE(file);
      CHECK(function_at(file, "main.part").name == "main.part");
      CHECK(function_at(file, "main.part").start == start_of("main.part"));
    }
    if (build.ends_with("pure.go")) continue;
    CHECK(function_at("symbols", "work.cold").name == "work");
    CHECK(function_at("symbols", "work.cold").start == start_of("work"));
  }
}

}  // namespace prof::test
