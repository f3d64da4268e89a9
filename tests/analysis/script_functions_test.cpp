#include <catch2/catch.hpp>

#include "collector/analysis/function_index.h"
#include "collector/analysis/scripts.h"
#include "tests/profile/profile_builder.h"

namespace prof {

using namespace analysis;

namespace {

// Functions as the builder writes them, such as "<lambda>@/src/a.py#7".
Profile with_functions(const std::vector<std::string>& frames) {
  ProfileBuilder builder;
  for (const std::string& frame : frames) builder.folded(frame + " 1");
  return builder.build();
}

std::vector<std::string> origins_of(const std::vector<std::string>& frames) {
  const Profile profile = with_functions(frames);
  const FunctionIndex index(profile, false);
  std::vector<std::string> origins;
  for (Key key = 0; key < index.size(); ++key) origins.push_back(index[key].origin());
  return origins;
}

// For each of `after`, the index of the same function in `before`, or -1.
std::vector<int> matches_of(const std::vector<std::string>& before, const std::vector<std::string>& after) {
  const Profile base = with_functions(before);
  const Profile changed = with_functions(after);
  const FunctionIndex index({&base, &changed}, false);
  std::vector<int> matches;
  for (FunctionId id = 0; id < after.size(); ++id)
    matches.push_back(index.key(id, 1) < before.size() ? static_cast<int>(index.key(id, 1)) : -1);
  return matches;
}

std::vector<std::string> lambdas_at(const std::vector<int>& lines, std::vector<std::string> others = {}) {
  for (const int line : lines) others.push_back("<lambda>@/src/a.py#" + std::to_string(line));
  return others;
}

}  // namespace

TEST_CASE("a script's function is told from its namesakes by its file and line") {
  CHECK(origins_of({"<module>@/src/job.py", "<module>@/lib/json/__init__.py", "<module>@<string>",
                    "__init__@/src/a/util.py#3", "__init__@/src/a/util.py#9", "__init__@/src/b/util.py#3",
                    "__init__@/src/b/../b/util.py#3", "<main>@./job.rb#0", "__init__"}) ==
        std::vector<std::string>{"job.py:1", "json/__init__.py:1", "<string>:1", "a/util.py:3", "a/util.py:9",
                                 "b/util.py:3", "job.rb", "app"});
}

TEST_CASE("a library's script is shown with its folder") {
  CHECK(origins_of({"f@/usr/lib/python3.11/json/encoder.py", "f@/usr/lib/python3.11/enum.py",
                    "f@/env/site-packages/six.py", "f@(eval at src/a.rb:3)"}) ==
        std::vector<std::string>{"json/encoder.py:1", "enum.py:1", "six.py:1", "(eval at a.rb:3):1"});
}

TEST_CASE("scripts match between checkouts in different folders") {
  CHECK(matches_of({"<module>@/old/a.py", "<module>@/old/lib/a.py", "<module>@/old/x/__init__.py",
                    "<module>@/usr/lib/python3.11/re.py", "<module>@/usr/lib/python3.11/os.py"},
                   {"<module>@/ci/new/lib/a.py", "<module>@/ci/new/x/__init__.py", "<module>@/ci/new/a.py",
                    "<module>@/opt/lib/python3.12/re.py", "<module>@/opt/lib/python3.12/ast.py"}) ==
        std::vector{1, 2, 0, 3, -1});
}

TEST_CASE("a renamed script matches, and so does a function that moves to another") {
  CHECK(matches_of({"<module>@/v1.py", "run@/v1.py#4", "<module>@/lib.py", "parse@/lib.py#9"},
                   {"<module>@/v2.py", "run@/v2.py#6", "<module>@/lib.py", "parse@/v2.py#20"}) ==
        std::vector{0, 1, 2, 3});
}

TEST_CASE("namesakes in one script match when their lines move") {
  CHECK(matches_of(lambdas_at({10, 11, 12}), lambdas_at({11, 12, 13})) == std::vector{0, 1, 2});
  CHECK(matches_of(lambdas_at({10, 20, 30}), lambdas_at({12, 25, 31})) == std::vector{0, 1, 2});
  // One is new, or was sampled on one side only.
  CHECK(matches_of(lambdas_at({10, 20}), lambdas_at({10, 14, 20})) == std::vector{0, -1, 1});
  CHECK(matches_of(lambdas_at({10, 20}, {"f@/src/a.py#8"}), lambdas_at({3, 15, 25}, {"f@/src/a.py#13"})) ==
        std::vector{0, -1, 1, 2});
  CHECK(matches_of(lambdas_at({10, 20}, {"f@/src/a.py#40"}), lambdas_at({20, 30}, {"f@/src/a.py#40"})) ==
        std::vector{0, 2, -1});
  // Functions change places, and each has a namesake in another file.
  CHECK(matches_of({"f@/a.py#1", "g@/a.py#9", "f@/b.py", "g@/b.py#5"},
                   {"g@/a.py#1", "f@/a.py#7", "f@/b.py", "g@/b.py#5"}) == std::vector{1, 0, 2, 3});
}

TEST_CASE("the standard library and installed packages are not the user's own scripts") {
  for (const char* file :
       {"/usr/lib/python3.11/json/decoder.py", "/opt/env/lib/python3.14t/os.py", "<string>",
        "<frozen importlib._bootstrap>", "/usr/lib/ruby/3.1.0/set.rb", "(eval at /a.rb:3)"})
    CHECK(owner_of_script(file) == ScriptOwner::runtime);
  for (const char* file :
       {"/app/.venv/lib/python3.12/site-packages/numpy/core.py", "/usr/lib/python3/dist-packages/yaml/a.py",
        "/var/lib/gems/3.1.0/gems/rake-13.0.6/lib/rake.rb"})
    CHECK(owner_of_script(file) == ScriptOwner::package);
  for (const char* file : {"/home/me/job.py", "job.rb", "/app/lib/job.rb", "/app/gems/our-s3/lib/a.rb"})
    CHECK(owner_of_script(file) == ScriptOwner::user);
}

}  // namespace prof
