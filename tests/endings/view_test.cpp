// prof view, and the names of exports where a profile is to be written.
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <filesystem>

#include "collector/profile/file/framing.h"
#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

struct Viewed {
  Invocation prof(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), prof_path());
    return {arguments,
            {{"BROWSER", ""}, {"DISPLAY", ""}, {"WAYLAND_DISPLAY", ""}, {"TMPDIR", temporary.path()}},
            folder.path()};
  }
  std::string script(const std::string& name, const std::string& text) const {
    const std::string path = temporary.write(name, "#!/bin/sh\n" + text + "\n");
    chmod(path.c_str(), 0755);
    return path;
  }
  std::string noted() const {
    REQUIRE(eventually(
        [&] { return file_exists(temporary / "noted") && !read_text(temporary / "noted").empty(); }));
    return read_text(temporary / "noted");
  }

  SavedProfile saved{profile_from_folded("main;work:1 10")};
  const TempFolder& folder = saved.folder;
  TempFolder temporary;
};

bool holds_page(const std::string& path) { return read_text(path).starts_with("<!doctype html>"); }

}  // namespace

TEST_CASE_METHOD(Viewed, "view takes the newest profile, and prints the page's path without a display") {
  auto stamp = [&, hours = 0](const std::string& path) mutable {
    std::filesystem::last_write_time(
        path, std::filesystem::file_time_type::clock::now() + std::chrono::hours(++hours));
  };
  stamp(folder.copy(saved.path, "b.prof"));
  stamp(folder.write("python.prof", "not one of ours"));
  const Outcome outcome = run(prof({"view"}));
  CHECK(outcome.status == 0);
  CHECK(outcome.out == folder / "b.html\n");
  CHECK_THAT(outcome.err, Contains("b.prof") && Contains("no display"));
  CHECK(holds_page(folder / "b.html"));
  CHECK(run(prof({"view"})).out == outcome.out);

  stamp(folder.copy(saved.path, "segments/app.12.20240131T235959.123Z.prof"));
  CHECK(run(prof({"view"})).out == folder / "segments.html\n");

  Invocation elsewhere = prof({"view"});
  elsewhere.directory = temporary.path();
  CHECK_THAT(run(elsewhere).err, Contains("no profile here"));
}

TEST_CASE_METHOD(Viewed, "view replaces only a page of prof's") {
  folder.write("app.html", "<!doctype html>mine");
  CHECK(run(prof({"view", "app.prof"})).out == folder / "app.prof.html\n");
  folder.write("app.prof.html", "also mine");
  CHECK_THAT(run(prof({"view", "app.prof"})).out, StartsWith(temporary / "prof-view-"));
  CHECK(run(prof({"view", "app.prof", "-o", "app.html"})).status == 2);
  CHECK(read_text(folder / "app.html") == "<!doctype html>mine");
  CHECK(read_text(folder / "app.prof.html") == "also mine");
}

TEST_CASE_METHOD(Viewed, "view works in a folder that cannot be written") {
  Invocation view = prof({"view"});
  view.arguments[0] = temporary.copy(prof_path());
  view.ordinary_user = true;
  chmod(saved.path.c_str(), 0644);
  chmod(folder.path().c_str(), 0555);
  const Outcome outcome = run(view);
  chmod(folder.path().c_str(), 0777);
  REQUIRE_THAT(outcome.out, StartsWith(temporary / "prof-view-"));
  CHECK(holds_page(outcome.out.substr(0, outcome.out.size() - 1)));
}

TEST_CASE_METHOD(Viewed, "view starts the first browser that works, apart from itself, and does not wait") {
  const std::string name = "a $(b) 'c'";
  folder.copy(saved.path, name + ".prof");
  // It runs until the test removes its folder.
  const std::string browser =
      script("browser", R"sh(echo "$1 $2 $(cut -d' ' -f6 /proc/$$/stat)" >"$TMPDIR/noted"
                       while [ -d "$TMPDIR" ]; do sleep 0.1; done)sh");
  Invocation view = prof({"view", name + ".prof"});
  view.environment["BROWSER"] = "no-such-browser:" + browser + " --new '%s'";
  RunningProgram program(view);
  const std::string session = " " + std::to_string(program.pid()) + "\n";
  const Outcome outcome = program.wait();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK_THAT(noted(), StartsWith("--new " + folder / name + ".html ") && !Catch::EndsWith(session));
}

TEST_CASE_METHOD(Viewed, "view uses xdg-open where there is a display") {
  script("xdg-open", R"(echo "$1" >>"$TMPDIR/noted")");
  for (Invocation view : {prof({"view", "--no-open", "-o", "other.html"}), prof({"view"})}) {
    view.environment["DISPLAY"] = "none";
    view.environment["PATH"] = temporary.path();
    CHECK(run(view).status == 0);
  }
  CHECK(noted() == folder / "app.html\n");
}

TEST_CASE_METHOD(Viewed, "record keeps the profile beside the export that it is asked for") {
  const Outcome outcome = run(prof({"record", "-o", "run.html", "--", "sh", "-c", "exit 3"}));
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.err, Contains("wrote run.html, and kept the profile as run.prof"));
  CHECK(holds_page(folder / "run.html"));
  CHECK(is_profile(folder / "run.prof"));
  for (const std::string name : {"a.svg", "b.json", "c.folded", "d.pb.gz", "e.speedscope.json"}) {
    CHECK(run(prof({"record", "-qo", name, "true"})).err.empty());
    CHECK((file_exists(folder / name) && !is_profile(folder / name)));
    CHECK(is_profile(folder / name.substr(0, 1) + ".prof"));
  }
  for (const std::string name : {"out.txt", "x.data", "x.gz"}) {
    run(prof({"record", "-qo", name, "true"}));
    CHECK(is_profile(folder / name));
  }
  run({{"true"}, {{"LD_PRELOAD", library_path()}, {"PROF_OUTPUT", "preloaded.html"}}, folder.path()});
  CHECK(holds_page(folder / "preloaded.html"));
  CHECK(is_profile(folder / "preloaded.prof"));
}

TEST_CASE_METHOD(Viewed, "an export's name is refused at once where it cannot be honoured") {
  folder.write("taken.prof", "mine");
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"record", "-o", "taken.html", "touch", "ran"},
                                             {"record", "-o", "all.html", "--rotate", "1s", "touch", "ran"},
                                             {"merge", "app.prof", "-o", "all.html"},
                                             {"symbolize", "app.prof", "-o", "all.svg"}}) {
    const Outcome outcome = run(prof(arguments));
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Contains("prof export "));
  }
  CHECK(names_in(folder.path()) == std::vector<std::string>{"app.prof", "taken.prof"});
}

}  // namespace prof::test
