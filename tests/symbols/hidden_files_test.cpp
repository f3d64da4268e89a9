// Names that are not where they usually are: behind missing section headers, or in another mount namespace.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/support/product.h"
#include "tests/symbols/built_module.h"

namespace prof::test {
namespace {

// `relay` looks like a PLT stub, and on x86-64 `pusher` like a lazy one.
constexpr const char* kCodec = R"(#include <time.h>
  __attribute__((noinline)) void encode_block(void) { while (clock() < CLOCKS_PER_SEC / 20) {} }
  static __attribute__((noinline)) void hidden(void) { encode_block(); __asm__ volatile(""); }
  void encode(void) { hidden(); __asm__ volatile(""); }
  __attribute__((noplt)) int rand(void);
  int relay(void) { return rand(); }
  #ifdef __x86_64__
  __asm__(".text; .p2align 4; .globl pusher; .type pusher, @function; pusher: .byte 0x68, 0, 0, 0, 0; ret; .size pusher, 6");
  #endif
)";

}  // namespace

TEST_CASE("a file without section headers has the names that it has with them") {
  if (skipped_without({"ld.lld"})) return;
  const std::string flags = GENERATE("-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv", "-fuse-ld=lld");
  const TempFolder folder;
  folder.write("codec.c", kCodec);
  run_script(folder, "mkdir bare; gcc -O2 -s -shared -fPIC codec.c -o lib.so " + flags);
  const auto whole = open_symbols(folder / "lib.so");
  const auto bare =
      open_symbols(folder.write("bare/lib.so", without_section_headers(read_text(folder / "lib.so"))));
  const auto file = elf::ElfFile::open(open_regular_file(folder / "lib.so"), elf::ElfFile::Access::read);
  std::set<std::string> names;
  for (const char* section : {".plt", ".text"}) {
    const elf::ElfRange range = file->section(section)->range();
    for (ElfAddress address = range.start; address.value < range.end.value; ++address.value) {
      CAPTURE(flags, address.value);
      REQUIRE(describe(bare->frames_at(address)) == describe(whole->frames_at(address)));
      names.insert(describe(bare->frames_at(address)));
    }
  }
  for (const char* name : {"encode", "encode_block", "relay", "clock@plt"}) CHECK(names.count(name) == 1);
}

TEST_CASE("a library without section headers is unwound and named, and damage to it does no harm") {
  const Recording recording;
  const TempFolder& folder = recording.folder();
  folder.write("codec.c", kCodec);
  folder.write("main.c", "void encode(void); int main(void) { encode(); }");
  run_script(folder,
             R"(mkdir debug; gcc -O2 -g -shared -fPIC -Wl,--build-id,-z,noseparate-code codec.c -o lib.so
    gcc main.c ./lib.so -o app; cp lib.so debug/a; strip lib.so)");
  const std::string bare = without_section_headers(read_text(folder / "lib.so"));
  folder.write("lib.so", bare);
  output_of(recording.record({.arguments = {"./app"}}));
  CHECK(recording.folded().has("main;encode;lib.so+*;encode_block"));
  run_prof({"symbolize", recording.file(), "--debug-dir", folder / "debug"});
  CHECK(recording.folded().has("main;encode;hidden;encode_block"));

  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    std::string bytes = bare;
    for (int i = 0; i < 20; ++i) bytes[64 + random() % 4000] = static_cast<char>(random());
    const auto symbols = open_symbols(folder.write("damaged.so", bytes));
    for (uint64_t address = 0x500; address < 0x700; address += 37)
      REQUIRE_FALSE(symbols->frames_at({address}).empty());
  }
}

TEST_CASE("debug files are found in the mount namespace of a program that has already ended") {
  if (run({.arguments = {"unshare", "-Urm", "true"}}).status != 0)
    return skip_for_machine("user namespaces are forbidden");
  const std::string placing =
      GENERATE(as<std::string>(), "mv app.debug private", "mkdir private/.debug; mv app.debug private/.debug",
               "mount -t tmpfs none /usr/lib/debug; mkdir -p /usr/lib/debug/.build-id/ab; "
               "mv app.debug /usr/lib/debug/.build-id/ab/cdef03.debug");
  if (placing.starts_with("mount") && !file_exists("/usr/lib/debug"))
    return skip_for_machine("there is no /usr/lib/debug to mount on");
  const Recording recording;
  run_script(recording.folder(),
             R"(mkdir private; gcc -O2 -g "$SOURCES/labelled.c" -Wl,--build-id=0xabcdef03 -o app
    objcopy --only-keep-debug app app.debug; strip app; objcopy --add-gnu-debuglink=app.debug app)");
  // The collector is stopped until the namespace is gone.
  const std::string inside =
      fmt::format("mount -t tmpfs none private; mv app private; {}; private/app", placing);
  output_of(recording.record(
      {.arguments = {"sh", "-c", R"(kill -STOP $PPID; unshare -Urm sh -ec "$0"; kill -CONT $PPID)",
                     inside}}));
  CAPTURE(placing, recording.folded());
  CHECK(recording.folded().has("main;outer;inner"));
}

}  // namespace prof::test
