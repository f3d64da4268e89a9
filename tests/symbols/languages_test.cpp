// The symbols and the shapes of DWARF here are those of gcc 12, ldc 1.30, flang 16, OCaml 4.13 and Zig 0.15,
// and of the forms that later releases of OCaml describe.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "collector/symbols/demangle.h"
#include "collector/symbols/languages/manglings.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

using Names =
    std::vector<std::pair<std::string, std::string>>;  // each symbol with the name that it should get

// The functions are global, in a library that also has the data symbols, and is stripped unless it has a
// source file.
void check_names(const Names& names, const std::vector<std::string>& data, const std::string& source = "") {
  const TempFolder folder;
  std::vector<std::string> functions;
  for (const auto& [symbol, name] : names)
    functions.push_back(
        fmt::format("\"{}\" .L{} {}", symbol, functions.size(), source.empty() ? ".globl" : ""));
  std::string assembly = assembly_of(source, functions) + ".data\n";
  for (const std::string& symbol : data)
    assembly += fmt::format(".globl \"{0}\"\n\"{0}\": .byte 0\n", symbol);
  folder.write("lib.s", assembly);
  run_script(folder, std::string("gcc -shared -nostdlib lib.s -o lib.so") + (source.empty() ? " -s" : ""));
  const auto frames = frames_of_all_code(*open_symbols(folder / "lib.so"), folder / "lib.so");
  for (size_t i = 0; i < names.size(); ++i) CHECK(frames.at(16 * i).front().function.name == names[i].second);
}

// Compiles C++ whose DWARF claims another language, after the edits of a sed script.
std::set<std::string> chains_in_language(const std::string& language, const std::string& source,
                                         const std::string& edits) {
  const TempFolder folder;
  folder.write("lib.cpp",
               "extern volatile int sink;\n#define INLINE __attribute__((always_inline, used))\n" + source);
  run_script(folder, fmt::format(R"(clang++ -O1 -g -fPIC -fvisibility=hidden -S -emit-llvm lib.cpp
    sed -i -e 's/DW_LANG_C_plus_plus[_0-9]*/DW_LANG_{}/' -e '{}' lib.ll; clang -shared -nostdlib -fPIC lib.ll -o lib.so)",
                                 language, edits));
  return chains_in(folder / "lib.so");
}

}  // namespace

TEST_CASE("D's symbols give names without parameters") {
  const Function method = demangle("_D3geo5Shape4areaMxFiZl");
  CHECK(method.name == "geo.Shape.area");
  CHECK(method.signature == "geo.Shape.area(int) const");
  for (const auto& [symbol, name] : Names{
           {"_D3geo4Mesh6refineMFiZl", "geo.Mesh.refine"},
           {"_D3geo4Mesh6__ctorMFNciZSQxQv", "geo.Mesh.this"},
           {"_D3geo5outerFiZ5innerMFiZl", "geo.outer.inner"},
           {"_D3geo__T5twiceTlZQjFNaNbNiNflZl", "geo.twice!(long)"},
           {"_D3geo__T4findVAyaa2_292eZQrFZv", "geo.find!(\").\")"},
           {"_D3geo5outerFiZ__T9__lambda3TiZQnFNbNiiZl", "geo.outer.__lambda3!(int)"},
           {"_D3std3uni7toLowerFNaNfNkMAyaZQe", "std.uni.toLower"},
           {"_DTi16_D3geo4Mesh4lockMFNeZv", "geo.Mesh.lock"},
           {"_DThn16_3geo4Mesh4lockMFNeZv", "geo.Mesh.lock"},
           {"_Dmain", "D main"},
           {"_D3D_draw", "_D3D_draw"},
           {"_DTitle", "_DTitle"},
       }) {
    CHECK(demangle(symbol).name == name);
  }
}

TEST_CASE("a D symbol that would demangle to gigabytes stays as it is") {
  // Each parameter is a map from the previous one's type to itself.
  std::string symbol = "_D1fFHHiiHii";
  symbol += "HQiQk";
  for (int i = 0; i < 40; ++i) symbol += "HQgQi";
  CHECK(demangle(symbol.substr(0, 27) + "Zv").name == "f");
  symbol += "Zv";
  CHECK(demangle(symbol).name == symbol);
}

TEST_CASE("Fortran's procedures have their modules and hosts") {
  check_names({{"__geo_MOD_refine", "geo::refine"},
               {"__geo_MOD_refine.constprop.0", "geo::refine"},
               {"__geo_MOD_refine._omp_fn.0", "geo::refine._omp_fn.0"},
               {"_QMgeoPrefine", "geo::refine"},
               {"_QMgeoFrefinePhelper", "geo::refine::helper"},
               {"_QFPlocal", "local"},
               {"helper.1", "helper"},
               {"dgemm_", "dgemm"},
               {"MAIN__", "MAIN__"}},
              {}, "app.f90");
}

TEST_CASE("Ada's symbols are decoded in the units that are Ada's") {
  check_names({{"geo__inner_pkg__do_it", "geo.inner_pkg.do_it"},
               {"geo__refine__2", "geo.refine"},
               {"geo__refine__B_7__nested.12.isra.0", "geo.refine.nested"},
               {"geo__Oadd", "geo.\"+\""},
               {"geo__workerTB", "geo.worker"},
               {"geo__meshIP", "geo.meshIP"},
               {"ada__text_io__put_line", "ada.text_io.put_line"},
               {"_ada_app", "app"},
               {"uv__run", "uv__run"},
               {"__gnat_malloc", "__gnat_malloc"}},
              {"geo_E"});
  CHECK(ada_function("geo__refine__2").signature == "geo.refine#2");
  CHECK(ada_function("aSO__aSO__aSO__aSO__aSO__aSO").name == "aSO.aSO.aSO.aSO.aSO.aSO");
}

TEST_CASE("OCaml's functions are counted, and not stamped") {
  check_names({{"camlGeo_mesh__fib_81", "Geo_mesh.fib"},
               {"camlGeo_mesh__step_2_89", "Geo_mesh.step_2"},
               {"camlGeo_mesh__$2b$2a_83", "Geo_mesh.+*"},
               {"camlGeo_mesh__loop_120", "Geo_mesh.loop#2"},
               {"camlGeo_mesh__loop_95", "Geo_mesh.loop"},
               {"camlGeo_mesh__fun_178", "Geo_mesh.fun#1"},
               {"camlGeo_mesh__fun_181", "Geo_mesh.fun#2"},
               {"camlGeo_mesh__entry", "Geo_mesh.entry"},
               {"camlStdlib__List.map_236", "Stdlib.List.map"},
               {"camlFib$$$5e$$2a_272", "Fib.^*"},
               {"caml_alloc", "caml_alloc"},
               {"camlFoo", "camlFoo"},
               {"camlFoo__bar_1", "camlFoo__bar_1"}},
              {"camlGeo_mesh__code_begin", "camlStdlib__List.code_begin", "camlFib$code_begin"});
}

TEST_CASE("the symbols of gccgo, Modula-2, Objective-C and Zig are decoded") {
  check_names({{"encoding_1json.Marshal", "encoding/json.Marshal"},
               {"main.Mesh.re__fine", "main.Mesh.re_fine"},
               {"main.gr_u00f6_u00dfe.constprop.0", "main.größe"},
               {"main.cold", "main.cold"},
               {"main.part.cold", "main.part"},
               {"c_1code.cold", "c_1code"},
               {"StrIO_WriteLn", "StrIO.WriteLn"},
               {"Other_Function", "Other_Function"},
               {"_c_My_Mesh__make", "+[My_Mesh make]"},
               {"_i_My_Mesh_Extra_scale_by_", "-[My_Mesh(Extra) scale:by:]"},
               {"_i_My_Mesh___private_one", "-[My_Mesh _private_one]"},
               {"_i_am_c", "_i_am_c"},
               {"geo.Mesh.clone", "geo.Mesh.clone"},
               {"geo.twice__anon_511", "geo.twice"}},
              {"encoding_1json..types", "main..types", "_M2_StrIO_init", "__objc_class_name_My_Mesh"});
}

TEST_CASE("a C function whose name only looks mangled keeps it") {
  Names names;
  for (const char* symbol : {"a__b", "geo__refine", "system__call", "_ada_app", "caml_alloc", "camlFoo",
                             "dgemm_", "camlFoo__bar_12", "_i_Mesh__refine", "Geo_Refine", "_Dispatch",
                             "_QFactor", "__IS_MOD_set", "_Run"}) {
    names.emplace_back(symbol, symbol);
  }
  check_names(names, {});
  check_names(names, {"geo_E", "__gnat_malloc", "camlFoo__code_begin", "_M2_Geo_init"}, "glue.c");
}

TEST_CASE("DWARF gives an inlined function the name of its copy out of line, in any language") {
  if (skipped_without({"clang++"})) return;
  const std::string two_functions = R"(INLINE void INNER() { sink = 1; }
    void OUTER() { INNER(); sink = 2; })";
  const std::string as_in_c = "extern \"C\" {" + two_functions + "}";
  const auto check = [](const std::set<std::string>& chains, const std::string& outer,
                        const std::string& inner) {
    CAPTURE(chains);
    CHECK(chains.contains(outer + ";" + inner));
    CHECK(chains.contains(inner));
  };
  check(chains_in_language("Ada95", as_in_c, "s/INNER/geo__tiny__2/g; s/OUTER/geo__refine/g"), "geo.refine",
        "geo.tiny");
  check(chains_in_language("C99", as_in_c, R"(s/name: "\([A-Z]*ER\)["]/&, linkageName: "geo.\1"/)"),
        "geo.OUTER", "geo.INNER");
  check(chains_in_language("Swift", "namespace geo {" + two_functions + "}",
                           R"(s/_ZN\(3geo5[A-Z]*\)Ev/$s\1yyF/g)"),
        "geo.OUTER", "geo.INNER");
  // A host and its contained procedure, which has no linkage name.
  const std::string contained = R"(extern "C" void refine() {
    struct Host { INLINE static void helper() { sink = 1; } };
    Host::helper(); sink = 2; })";
  check(chains_in_language("Fortran95", contained,
                           R"(s/linkageName: "[^"]*",//; s/name: "refine"/&, linkageName: "__geo_MOD_refine"/
                              s/@refine/@__geo_MOD_refine/; s/@_ZZ[A-Za-z0-9]*/@helper.1/g)"),
        "geo::refine", "geo::refine::Host::helper");
}

}  // namespace prof::test
