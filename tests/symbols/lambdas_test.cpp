#include <catch2/catch.hpp>

#include "tests/support/strings.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

namespace {

std::set<std::string> names_with(const std::string& part, const std::string& path) {
  std::set<std::string> names;
  for (const std::string& chain : chains_in(path)) {
    for (const std::string& name : split_at(chain, ';')) {
      if (name.find(part) != std::string::npos) names.insert(name);
    }
  }
  return names;
}

std::string build_lambdas(const TempFolder& folder, const std::string& compiler,
                          const std::string& edit = "") {
  run_script(folder, "sed '" + edit + "' \"$SOURCES/lambdas.cpp\" >lib.cpp; " + compiler +
                         " -O2 -fPIC -shared -nostdlib lib.cpp -o lib.so");
  return folder / "lib.so";
}

}  // namespace

TEST_CASE("gcc's lambdas are numbered in source order, inlined or not, wherever their lines are") {
  const std::string flags = GENERATE("", "-DOUT_OF_LINE", "-flto", "-gsplit-dwarf -gdwarf-4");
  CAPTURE(flags);
  const TempFolder folder;
  const std::string moved = flags == "-DOUT_OF_LINE" ? R"(s/; auto render/;\n\n auto render/)" : "";
  CHECK(names_with("operator()", build_lambdas(folder, "g++ -g " + flags, moved)) ==
        std::set<std::string>{"pipeline::{lambda#1}::operator()", "pipeline::{lambda#2}::operator()",
                              "pipeline::{lambda#3}::operator()<int>", "pipeline::{lambda#4}::operator()",
                              "pipeline::{lambda#4}::operator()::{lambda#1}::operator()",
                              "pipeline::{lambda#5}::operator()", "pipeline::{lambda#6}::operator()"});
  CHECK(names_with("apply", folder / "lib.so").size() == 2);
  CHECK(names_with("scale<", folder / "lib.so") == std::set<std::string>{"scale<long>"});
}

TEST_CASE("sibling lambdas stay apart with clang, and with little or no debug information") {
  if (skipped_without({"clang++"})) return;
  const std::string compiler =
      GENERATE("clang++ -g", "clang++ -gline-tables-only", "g++ -g1", "g++ -DOUT_OF_LINE");
  CAPTURE(compiler);
  const TempFolder folder;
  CHECK(names_with("operator()", build_lambdas(folder, compiler)).size() == 7);
}

TEST_CASE("Rust's closures stay apart in its older mangling") {
  if (skipped_without({"rustc"})) return;
  const TempFolder folder;
  folder.write("app.rs", R"(#![no_std]
    #[inline(never)] pub fn steps(x: &mut u64) -> [&'static dyn Fn(u64) -> u64; 2] {
      let square = |y: u64| y.wrapping_mul(y);
      *x = square(*x);
      [&|y| y / 7, &|y| { let inner = |z: u64| z.rotate_left(9); inner(y) ^ 5 }]
    })");
  run_script(folder, R"(RUSTC_BOOTSTRAP=1 rustc -O -g --crate-type lib --emit obj app.rs \
      -Z unstable-options -C symbol-mangling-version=legacy
    gcc -shared -nostdlib app.o -o app.so; strip -g app.so -o bare.so)");
  CHECK(names_with("{closure#", folder / "app.so") ==
        std::set<std::string>{"app::steps::{closure#0}", "app::steps::{closure#1}", "app::steps::{closure#2}",
                              "app::steps::{closure#2}::{closure#0}"});
  CHECK(names_with("app::steps::{{closure}}#", folder / "bare.so").size() == 2);
}

}  // namespace prof::test
