#include "collector/analysis/own_code.h"

#include <catch2/catch.hpp>

namespace prof::analysis {
namespace {

struct OwnedCode {
  std::string module;
  std::string name;
  std::string file;
  FrameKind kind = FrameKind::native;
};

bool is_own_code(const OwnedCode& code, const Selection& selection = {}) {
  Profile profile;
  profile.processes = {
      {.path = "/usr/lib/gcc/cc1"}, {.path = "/usr/bin/python3.11"}, {.path = "/usr/bin/node"}};
  profile.modules = {{.path = code.module}};
  profile.functions = {{.name = code.name, .file = code.file, .module = 0, .kind = code.kind},
                       {.name = "runtime.main", .file = "/opt/go/src/runtime/proc.go", .module = 0}};
  if (code.kind == FrameKind::generated && code.name.find('.') != std::string::npos)
    profile.functions[0].signature = code.name + "()";
  return OwnCode(profile, selection).holds(FunctionId{0});
}

}  // namespace

TEST_CASE("a program, its own libraries and its scripts are the user's") {
  const OwnedCode code = GENERATE(values<OwnedCode>({
      {"/work/app", "main", "/work/main.cpp"},
      {"/work/app", "parse", ""},
      {"/work/app", "std::hash<Row>::operator()", "/work/row.h"},
      {"/work/libcore.so", "parse", "src/parse.c"},
      {"/usr/local/lib/libcore.so", "parse", ""},
      {"/usr/lib/gcc/cc1", "yyparse", ""},
      {"/usr/lib/libcc1.so.0", "parse", ""},
      {"/work/app", "main.run", "/home/me/go/src/app/main.go"},
      {"[python]", "dedupe", "/work/job.py", FrameKind::interpreted},
      {"[jit]", "fib", "/work/main.js", FrameKind::generated},
      {"[jit]", "shop.Cart.total", "", FrameKind::generated},
  }));
  CAPTURE(code.module, code.name);
  CHECK(is_own_code(code));
}

TEST_CASE("standard libraries, the system's and installed packages are not the user's") {
  const OwnedCode code = GENERATE(values<OwnedCode>({
      {"/work/app", "std::sort<int*>", "/usr/include/c++/12/bits/stl_algo.h"},
      {"/work/app", "sort", "/opt/llvm/bin/../include/c++/v1/algorithm"},
      {"/work/app", "std::vector<int>::push_back", ""},
      {"/work/app", "_start", ""},
      {"/work/app", "malloc@plt", ""},
      {"/work/app", "core::ptr::read", "/rustc/90c5418/library/core/src/ptr/mod.rs"},
      {"/work/app", "hashbrown::map::make_hash", "/rust/deps/hashbrown-0.15.2/src/map.rs"},
      {"/work/app", "<core::fmt::Formatter>::pad", ""},
      {"/work/app", "serde::de::next", "/home/me/.cargo/registry/src/serde-1.0/src/de.rs"},
      {"/work/app", "sort.Slice", "/opt/go/src/sort/slice.go"},
      {"/usr/lib/x86_64-linux-gnu/libz.so.1", "deflate", "./deflate.c"},
      {"/opt/conda/lib/libstdc++.so.6", "operator new", ""},
      {"/opt/sysroot/ld-linux-x86-64.so.2", "do_lookup_x", ""},
      {"[vdso]", "clock_gettime", ""},
      {"/usr/bin/python3.11", "list_sort", ""},
      {"/usr/bin/node", "v8::internal::Heap::Scavenge", ""},
      {"/work/venv/lib/python3.11/site-packages/numpy/core.so", "add", ""},
      {"[python]", "dumps", "/usr/lib/python3.11/json/__init__.py", FrameKind::interpreted},
      {"[jit]", "render", "/work/node_modules/react/index.js", FrameKind::generated},
      {"[jit]", "readFile", "node:fs", FrameKind::generated},
      {"[jit]", "java.util.HashMap.put", "", FrameKind::generated},
      {"[jit]", "Interpreter", "", FrameKind::generated},
  }));
  CAPTURE(code.module, code.name);
  CHECK_FALSE(is_own_code(code));
}

TEST_CASE("an inlined function of the user's is not theirs at a line of a library's header") {
  Profile profile;
  profile.modules = {{.path = "/work/app"}};
  profile.functions = {{.name = "Key::operator<", .file = "/work/key.h", .module = 0}};
  const OwnCode own(profile);
  const SourceFrame in_header{0, "/usr/include/c++/12/bits/stl_algo.h", 1870};
  CHECK(own.holds(Frame{{0, "/work/key.h", 3}, 0, 1}));
  CHECK_FALSE(own.holds(Frame{in_header, 0, 1}));
  CHECK(own.holds(Frame{in_header, 0, 0}));
}

TEST_CASE("the user can say which code is theirs") {
  const OwnedCode vendored{"/work/app", "json::parse", "/work/third_party/json.h"};
  CHECK(is_own_code(vendored));
  CHECK_FALSE(is_own_code(vendored, {.library_patterns = {"third_party/"}}));
  CHECK_FALSE(is_own_code(vendored, {.library_patterns = {"json::"}}));
  const Selection installed{.own_patterns = {"libshop"}};
  CHECK(is_own_code({"/usr/lib/libshop.so", "total", "cart.cpp"}, installed));
  CHECK_FALSE(is_own_code({"/usr/lib/libshop.so", "std::sort", "/usr/include/c++/12/algorithm"}, installed));
}

}  // namespace prof::analysis
