#include "collector/analysis/function_index.h"

#include <catch2/catch.hpp>

namespace prof {

using namespace analysis;

namespace {

// Modules 0 and 1 are files, 2 is another build of 0, and 3 and 4 are the generated code of two processes.
Profile profile_of(std::vector<Function> functions) {
  const Module jit{"[jit]", "", ModuleKind::jit};
  return {.modules = {{"/bin/app", "aa"}, {"/lib/libz.so.1", "bb"}, {"/bin/app", "cc"}, jit, jit},
          .functions = std::move(functions)};
}

Function generated(const std::string& name, const std::string& file, uint32_t line, ModuleId module) {
  return {.name = name, .file = file, .line = line, .module = module, .kind = FrameKind::generated};
}

std::string functions_in(const FunctionIndex& index) {
  std::string text;
  for (Key key = 0; key < index.size(); ++key)
    text += (key == 0 ? "" : ", ") + std::string(index[key].name) + " in " + index[key].origin();
  return text;
}

std::string functions_among(std::vector<Function> functions, bool signatures = false) {
  const Profile profile = profile_of(std::move(functions));
  return functions_in(FunctionIndex(profile, signatures));
}

}  // namespace

TEST_CASE("static functions of one name are told apart by as much of their paths as it takes") {
  CHECK(functions_among(
            {{"f", "", "/src/a.c", 1, 0}, {"f", "", "/src/b.c", 1, 0}, {"g", "", "/src/a.c", 9, 0}}) ==
        "f in app (a.c), f in app (b.c), g in app");
  CHECK(functions_among({{"f", "", "/src/x/a.c", 1, 0}, {"f", "", "/src/y/a.c", 1, 0}}) ==
        "f in app (x/a.c), f in app (y/a.c)");
  CHECK(functions_among({{"f", "", "./x/a.c", 1, 0},
                         {"f", "", "./a.c", 1, 0},
                         {"f", "", "./b.c", 1, 0},
                         {"f", "", "..", 1, 0}}) ==
        "f in app (x/a.c), f in app (a.c), f in app (b.c), f in app");
  CHECK(functions_among(
            {{.name = "f", .signature = "f(int)", .file = "/a.cpp", .module = 0, .unit = "a.cpp"},
             {.name = "f", .signature = "f(long)", .file = "/b.cpp", .module = 0, .unit = "b.cpp"}}) ==
        "f in app (a.cpp), f in app (b.cpp)");
  CHECK(functions_among({{"f", "", "", 0, 0}, {"f", "", "", 0, 1}}) == "f in app, f in libz.so.1");
}

TEST_CASE("without debug information, the symbol table's units tell static functions apart") {
  const Function global{.name = "f", .module = 0};
  const Function in_a{.name = "f", .module = 0, .unit = "a.c"};
  CHECK(functions_among({in_a, {.name = "f", .module = 0, .unit = "b.c"}}) ==
        "f in app (a.c), f in app (b.c)");
  CHECK(functions_among({global, in_a}) == "f in app, f in app (a.c)");
  CHECK(functions_among({in_a, {"f", "", "/src/a.c", 1, 0}}) == "f in app");
}

TEST_CASE("copies of one function are one") {
  // Inlined, out of line, without debug information, and with its header's path spelled otherwise.
  CHECK(functions_among({{"f", "", "/src/inc/a.h", 1, 0},
                         {.name = "f", .file = "/src/inc/a.h", .module = 0, .start = 0x100},
                         {.name = "f", .module = 0, .start = 0x200},
                         {"f", "", "/src/lib/../inc/./a.h", 1, 0},
                         {"f", "", "../inc/a.h", 1, 0}}) == "f in app");
  // Merged runs of two builds.
  CHECK(functions_among({{"f", "", "/old/a.c", 1, 0}, {"f", "", "/new/a.c", 2, 2}}) == "f in app");
}

TEST_CASE("overloads are one function until signatures are shown") {
  const std::vector<Function> overloads = {{"f", "f(int)", "a.cpp", 1, 0}, {"f", "f(long)", "b.cpp", 1, 0}};
  CHECK(functions_among(overloads) == "f in app");
  CHECK(functions_among(overloads, true) == "f(int) in app, f(long) in app");
}

TEST_CASE("a generated function is one in all processes, and two in two places") {
  CHECK(functions_among({generated("f", "/a.js", 1, 3), generated("f", "/a.js", 1, 4)}) == "f in [jit]");
  CHECK(functions_among({generated("f", "/a.js", 1, 3), generated("f", "/b.js", 1, 4)}) ==
        "f in [jit] (a.js), f in [jit] (b.js)");
  CHECK(functions_among({generated("f", "/a.js", 1, 3), generated("f", "/a.js", 7, 3),
                         generated("f", "/a.js", 7, 4)}) == "f in [jit] (a.js:1), f in [jit] (a.js:7)");
}

TEST_CASE("functions of one name match between builds in different folders, unless their lines move") {
  const auto built_in = [](const std::string& folder, uint32_t line) {
    return profile_of({{"f", "", folder + "/a.c", 1, 0},
                       {"f", "", folder + "/lib/a.c", 1, 0},
                       generated("run", folder + "/a.js", 3, 3),
                       generated("run", folder + "/a.js", line, 3)});
  };
  const Profile base = built_in("/ci/base", 9);
  const Profile same = built_in("/ci/head", 9);
  const Profile moved = built_in("/ci/head", 12);
  CHECK(functions_in(FunctionIndex({&base, &same}, false)) ==
        "f in app (a.c), f in app (lib/a.c), run in [jit] (a.js:3), run in [jit] (a.js:9)");
  CHECK(functions_in(FunctionIndex({&base, &moved}, false)) ==
        "f in app (a.c), f in app (lib/a.c), run in [jit]");
}

TEST_CASE("between builds, only what tells two functions of one build apart counts") {
  const Profile base =
      profile_of({{"f", "", "/old/a.c", 1, 0}, {"g", "", "", 0, 0}, {"h", "", "/old/a.c", 5, 0}});
  Profile changed = profile_of({{"f", "", "/new/b.c", 8, 1},
                                {"g", "", "", 0, 0},
                                {"h", "", "/new/a.c", 6, 0},
                                {"g", "", "", 0, 1},
                                {"h", "", "/new/b.c", 1, 0}});
  for (Module& module : changed.modules) module.path += module.path == "/lib/libz.so.1" ? ".2" : "_new";
  const FunctionIndex index({&base, &changed}, false);
  CHECK(functions_in(index) == "f in app, g in app, h in app (a.c), g in libz.so.1.2, h in app_new (b.c)");
  for (FunctionId id = 0; id < base.functions.size(); ++id) CHECK(index.key(id, 0) == index.key(id, 1));
}

}  // namespace prof
