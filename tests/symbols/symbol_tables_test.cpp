#include <fmt/format.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>

#include "collector/symbols/demangle.h"
#include "preload/shared/cpu.h"
#include "tests/support/strings.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

void build_neighbours(const TempFolder& folder, const std::string& flags = "") {
  run_script(folder, "gcc -O1 -fPIC -shared \"$SOURCES/neighbours.c\" -o lib.so " + flags);
}

}  // namespace

TEST_CASE("symbols are demangled with and without parameters") {
  const Function method = demangle("_ZNK3geo5Shape4nameB5cxx11Ei");
  CHECK(method.name == "geo::Shape::name");
  CHECK(method.signature == "geo::Shape::name[abi:cxx11](int) const");
  CHECK(demangle("_Z3maxIiET_S0_S0_").name == "max<int>");
  CHECK(demangle("_ZN4core3fmt5write17h0123456789abcdefE").name == "core::fmt::write");
  CHECK(demangle("_RNvNtCs1234_4core3fmt5write").name == "core::fmt::write");
  CHECK(demangle("_Znonsense").name == "_Znonsense");
  CHECK(demangle("main").signature.empty());
  const std::string long_name(2000, 'x');
  CHECK(demangle("_Z2000" + long_name + "v").name == long_name);
}

TEST_CASE("a symbol that would demangle to gigabytes stays as it is") {
  std::string symbol = "_Z1fI1pIiiE";
  for (const char previous : std::string("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += fmt::format("S0_IS{0}_S{0}_E", previous);
  }
  symbol += "Evv";
  CHECK(demangle(symbol).name == symbol);
}

TEST_CASE("a symbol that would take hours to demangle stays as it is") {
  std::string opening = "_Z1fDp1pI";
  std::string closing = "iiE";
  for (const char previous : std::string("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    opening += "S_I";
    closing += fmt::format("S{}_E", previous);
  }
  CHECK(demangle(opening + closing).signature.empty());
  const std::string rust = "_RNvMINtC1a1gFGZZZZZZZZ_EuEu1f";
  CHECK(demangle(rust).name == rust);
  CHECK(demangle("_Z5afterv").name == "after");
}

TEST_CASE("of several aliases the plain one is chosen, for a clone too") {
  const TempFolder folder;
  build_neighbours(folder, "-g");
  const auto symbols = open_symbols(folder / "lib.so");
  for (const char* alias : {"__fetch", "__GI___library_fetch.cold"}) {
    CHECK(symbols->frames_at({address_of_symbol(folder, "lib.so", alias)}).front().function.name == "fetch");
  }
}

TEST_CASE("a function without a symbol goes by its start, never by its neighbour") {
  const TempFolder folder;
  build_neighbours(folder);
  const uint64_t hidden = address_of_symbol(folder, "lib.so", "hidden");
  const uint64_t exported = address_of_symbol(folder, "lib.so", "exported");
  REQUIRE(exported < hidden);
  const uint64_t size = open_symbols(folder / "lib.so")->frames_at({hidden}).front().function.size;
  REQUIRE(size > 9);
  run_script(folder, "strip lib.so");
  const auto symbols = open_symbols(folder / "lib.so");
  CHECK_FALSE(symbols->has_symbols());
  CHECK(describe(symbols->frames_at({exported + 1})) == "exported");
  for (const uint64_t offset : {0, 1, 9}) {
    const Function function = symbols->frames_at({hidden + offset}).front().function;
    CHECK(function.name == fmt::format("lib.so+{:#x}", hidden));
    CHECK_FALSE(function.named);
    CHECK(function.start == hidden);
    CHECK(function.size == size);
  }
}

TEST_CASE("PLT stubs are named after their targets") {
  if (skipped_without({"ld.gold", "ld.lld"})) return;
  std::vector<std::string> layouts{"", "-Wl,-z,now", "-fuse-ld=gold", "-fuse-ld=lld"};
  if (shared::kElfMachine == EM_X86_64) {
    layouts.emplace_back("-fcf-protection -Wl,-z,ibtplt");
  } else {
    layouts.insert(layouts.end(), {"-Wl,-z,force-bti", "-Wl,-z,pac-plt", "-Wl,-z,force-bti,-z,pac-plt"});
  }
  const std::string flags = GENERATE_REF(from_range(layouts));
  CAPTURE(flags);
  const TempFolder folder;
  build_neighbours(folder, flags + " -s");
  const auto symbols = open_symbols(folder / "lib.so");
  const auto stubs = split_at(run_script(folder, "objdump -d lib.so | grep '@plt>:$' | tr -d '<>:'"), '\n');
  REQUIRE(stubs.size() >= 2);
  for (const std::string& stub : stubs) {
    const uint64_t address = std::stoull(stub, nullptr, 16);
    CHECK(describe(symbols->frames_at({address})) == split_at(stub, ' ')[1]);
    CHECK(describe(symbols->frames_at({address + 6})) == split_at(stub, ' ')[1]);
    CHECK(symbols->frames_at({address + 6}).front().function.start == address);
  }
}

#ifdef __aarch64__
// objdump takes these stubs for shorter than they are, so a call tells where one is.
TEST_CASE("lld's hardened PLT stubs are named after their targets") {
  if (skipped_without({"ld.lld"})) return;
  const TempFolder folder;
  folder.write("lib.s", ".globl work\nwork: bl first\nbl second\n");
  const std::string checks = GENERATE("-z force-bti", "-z pac-plt", "-z force-bti -z pac-plt");
  const std::string calls =
      run_script(folder, "as lib.s -o lib.o; ld.lld -shared lib.o -o lib.so " + checks +
                             "; objdump -d --no-show-raw-insn -j .text lib.so | grep -w bl | cut -f3");
  const uint64_t second = std::stoull(split_at(calls, '\n').at(1), nullptr, 16);
  const auto symbols = open_symbols(folder / "lib.so");
  CHECK(describe(symbols->frames_at({std::stoull(calls, nullptr, 16)})) == "first@plt");
  CHECK(describe(symbols->frames_at({second + 12})) == "second@plt");
  CHECK(symbols->frames_at({second + 12}).front().function.start == second);
}
#endif

TEST_CASE("a file that is cut short while open keeps its symbols") {
  const bool noticed_first = GENERATE(true, false);
  const TempFolder folder;
  build_neighbours(folder, "-g");
  const ElfAddress hidden{address_of_symbol(folder, "lib.so", "hidden")};
  const auto symbols = open_symbols(folder / "lib.so");
  REQUIRE(symbols->has_lines());
  REQUIRE(truncate((folder / "lib.so").c_str(), 0) == 0);
  if (noticed_first) symbols->check_files();
  CHECK(describe(symbols->frames_at(hidden)) == "hidden");
  REQUIRE(symbols->warnings().size() == 1);
  CHECK_THAT(symbols->warnings()[0], Catch::Contains("changed on disk"));
}

TEST_CASE("damaged ELF files still give a frame for every address") {
  const std::string flags = GENERATE("-g", "-g -gz", "-s");
  const TempFolder folder;
  build_neighbours(folder, flags + " -Wl,-z,noseparate-code");
  const std::string whole = read_text(folder / "lib.so");
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    CAPTURE(flags, round);
    std::string bytes = whole;
    for (int i = 0; i < 30; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    const auto symbols = open_symbols(folder.write("damaged.so", bytes));
    bool all_have_names = true;
    for (uint64_t address = 0x400; address < 0x900; address += 11) {
      const SymbolizedFrames frames = symbols->frames_at({address});
      all_have_names = all_have_names && !frames.empty() && !frames.back().function.name.empty();
    }
    REQUIRE(all_have_names);
  }
}

}  // namespace prof::test
