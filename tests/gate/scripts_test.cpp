// diff and check on the profiles of scripts.
#include "tests/gate/workspace.h"

namespace prof::test {
namespace {

using Catch::Contains;

// `render` calls each of `callees` for some milliseconds. The script's lines are `shift` further down.
Profile report_job(const std::string& folder, int shift, const std::map<std::string, int>& callees) {
  const auto frame = [&](const std::string& name, int line) {
    return ";" + name + "@" + folder + "/job.py#" + std::to_string(line + shift);
  };
  const std::string top = "_start@python3;_PyEval_EvalFrameDefault@python3;<module>@" + folder + "/job.py";
  ProfileBuilder builder;
  builder.folded(top + frame("load", 3) + frame("<lambda>", 4) + ";python3+0x10@python3 4000");
  builder.folded(top + frame("load", 3) + frame("<lambda>", 5) + " 2000");
  builder.folded(top + frame("render", 10) + " 1000");
  for (const auto& [callee, ms] : callees)
    builder.folded(top + frame("render", 10) + ";python3+0x10@python3" + callee + " " + std::to_string(ms));
  return builder.build();
}

}  // namespace

TEST_CASE("a script's function is blamed for what it does in the interpreter and the system's libraries") {
  const std::string callee = GENERATE("", ";memcpy@libc.so.6", ";libz.so+0x40@libz.so",
                                      ";dumps@/usr/lib/python3.11/json/__init__.py");
  const int before = GENERATE(0, 500);
  CAPTURE(callee, before);
  Workspace workspace;
  workspace.save("base.prof", report_job("/ci/base", 0, {{callee, before}}));
  workspace.save("new.prof", report_job("/ci/new", 1, {{callee, 2500}}));
  const nlohmann::json diff = workspace.json(0, {"diff", "base.prof", "new.prof"});
  REQUIRE(diff["blame"].size() == 1);
  CHECK(diff["blame"][0]["function"] == "render");
  CHECK(diff["gains"].empty());
  for (const auto& row : diff["functions"])
    CHECK((row["function"] != "<lambda>" || row["sampled_in"] == "both"));

  workspace.environment = {{"GITHUB_WORKSPACE", "/ci/new"}};
  CHECK_THAT(workspace.expect(0, {"diff", "base.prof", "new.prof", "--github"}).out,
             Contains("::warning file=job.py,line=11,") && Contains("call path: <module> > render\n") &&
                 !Contains("python3+0x"));
}

TEST_CASE("a package's function is blamed, under the user's that calls it") {
  const std::string callee = ";solve@/env/lib/python3.11/site-packages/lib/core.py#40";
  const Workspace workspace;
  workspace.save("base.prof", report_job("/src", 0, {{callee, 500}}));
  workspace.save("new.prof", report_job("/src", 0, {{callee, 2500}}));
  const nlohmann::json blame = workspace.json(0, {"diff", "base.prof", "new.prof"})["blame"][0];
  CHECK(blame["function"] == "solve");
  CHECK(blame["site"] == "render");
  CHECK(blame["file"] == "/src/job.py");
  CHECK_THAT(workspace.expect(0, {"diff", "base.prof", "new.prof", "--interpreter-frames"}).out,
             Contains("python3+0x10"));
}

TEST_CASE("a budget for a script's own time counts the interpreter's, as the report does") {
  const Workspace workspace;
  workspace.save("job.prof", report_job("/src", 0, {{"", 3000}}));
  workspace.expect(1, {"check", "job.prof", "--max-self-share", "render=39%"});
  workspace.expect(0, {"check", "job.prof", "--max-self-share", "render=11%", "--interpreter-frames"});
  workspace.expect(1, {"check", "job.prof", "--max-self-share", "python3+0x10=69%"});
  workspace.expect(0, {"check", "job.prof", "--max-share", "job.py:5=20%"});
}

}  // namespace prof::test
