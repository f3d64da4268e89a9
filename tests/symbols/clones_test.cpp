#include <catch2/catch.hpp>
#include <map>

#include "collector/symbols/demangle.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

TEST_CASE("clone suffixes are dropped, and nothing else") {
  for (const char* clone :
       {"work.cold.12", "work.constprop.0.isra.0", "work.part.3.cold", "work.lto_priv.0", "work.llvm.1234567",
        "work.__uniq.123.llvm.4", "work [clone .isra.0] [clone .cold]", "work::h0123456789abcdef",
        "work::h0123456789abcdef.llvm.5"}) {
    CHECK(without_clone_suffix(clone) == "work");
    CHECK(without_clone_suffix(clone, Language::unknown) == "work");
  }
  for (const char* whole :
       {"main.init.0", "main._omp_fn.0", ".cold", "work.", "work.1", "operator[]", "app::handler", ""}) {
    CHECK(without_clone_suffix(whole) == whole);
  }
  CHECK(demangle("_ZN4core3fmt5write17h0000000011111111E").name == "core::fmt::write");
}

TEST_CASE("the language decides whether a dot belongs to the name") {
  CHECK(without_clone_suffix("main.cold") == "main");
  CHECK(without_clone_suffix("_Z4workv.cold", Language::unknown) == "_Z4workv");
  for (const Language language : {Language::go, Language::unknown}) {
    for (const char* whole : {"main.cold", "main.part", "Object.clone"}) {
      CHECK(without_clone_suffix(whole, language) == whole);
    }
    CHECK(without_clone_suffix("main.part.abi0", language) == "main.part");
  }
}

TEST_CASE("a clone has the start and size of its own original") {
  if (skipped_without({"ld.gold", "ld.lld"})) return;
  const std::string linker = GENERATE("bfd", "gold", "lld");
  const TempFolder folder;
  folder.write("a.s", assembly_of("a.c", {"work.cold a_cold", "work a_work", "gone.isra.0.cold a_gone_cold",
                                          "gone.isra.0 a_gone", "gone.constprop.1 a_gone_too",
                                          "_Z6sharedv.isra.0 a_shared", "_ZL3ownv.isra.0 a_own",
                                          "inner.cold a_inner_cold", "inner a_inner .hidden"}));
  folder.write("b.s", assembly_of("b.c", {"work.part.0 b_part", "work b_work", "gone.isra.0 b_gone",
                                          "_Z6sharedv.isra.0 b_shared", "_ZL3ownv.isra.0 b_own",
                                          "lto.lto_priv.0 b_first", "lto.lto_priv.1 b_second",
                                          "lto.lto_priv.1.cold b_second_cold"}));
  folder.write("c.s", assembly_of("c.c", {"work.cold c_cold", "work c_work .globl"}));
  folder.write("d.s", assembly_of("a.c", {"work d_work", "_ZN2L14drop17h0123456789abcdefE d_rust"}));
  run_script(folder, "gcc -shared -nostdlib a.s b.s c.s d.s -o lib.so -fuse-ld=" + linker);
  const auto symbols = open_symbols(folder / "lib.so");
  const std::vector<std::array<const char*, 3>> expected = {
      {"a_cold", "work", "a_work"},         {"b_part", "work", "b_work"},        {"c_cold", "work", "c_work"},
      {"a_gone_cold", "gone", "a_gone"},    {"a_gone_too", "gone", "a_gone"},    {"b_gone", "gone", "b_gone"},
      {"a_inner_cold", "inner", "a_inner"}, {"b_shared", "shared", "a_shared"},  {"b_own", "own", "b_own"},
      {"b_second", "lto", "b_second"},      {"b_second_cold", "lto", "b_second"}};
  for (const auto& [mark, name, original] : expected) {
    CAPTURE(linker, mark);
    const Function function =
        symbols->frames_at({address_of_symbol(folder, "lib.so", mark) + 3}).front().function;
    CHECK(function.name == name);
    CHECK(function.start == address_of_symbol(folder, "lib.so", original));
    CHECK(function.size == 16);
  }
  const std::map<std::string, std::string> units = {{"a_cold", "a.c"},   {"b_work", "b.c"},
                                                    {"c_cold", ""},      {"b_shared", ""},
                                                    {"b_own", "b.c"},    {"b_second_cold", "lto_priv.1"},
                                                    {"d_work", "a.c#2"}, {"d_rust", ""}};
  for (const auto& [mark, unit] : units) {
    CAPTURE(linker, mark);
    CHECK(symbols->frames_at({address_of_symbol(folder, "lib.so", mark) + 3}).front().function.unit == unit);
  }
}

}  // namespace prof::test
