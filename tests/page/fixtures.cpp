// Writes a page whose figures the browser tests know.
//   page_fixtures NAME FOLDER    makes FOLDER/NAME.html
#include <sys/stat.h>

#include <cstdio>
#include <exception>
#include <functional>
#include <map>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/views/page/page.h"
#include "tests/page/large_profiles.h"
#include "tests/profile/profile_builder.h"

namespace prof::test {

using namespace views;

namespace {

constexpr int64_t kMs = 1'000'000;

// One second of CPU time. Every thread starts at time zero and runs its lines in order.
ProfileBuilder known_stacks() {
  ProfileBuilder builder;
  builder.folded(
      "main:5;parse:12;+next_token:20 300\n"
      "main:5;parse:13;memcpy@libc.so.6 100\n"
      "main:6;walk:41;visit:50;walk:41;visit:51;memcpy@libc.so.6 200\n");
  builder.thread("worker").labels({{"phase", "load"}}).folded("start;work;memcpy@libc.so.6 160\n");
  builder.labels({{"phase", "save"}}).folded("start;work 90\n");
  builder.thread("helper", "helper").labels({}).folded("[truncated];compress 150\n");
  return builder;
}

Profile with_source_at(Profile profile, const std::string& path) {
  for (Location& location : profile.locations) {
    for (SourceFrame& frame : location.frames) frame.file = path;
  }
  return profile;
}

Profile known_profile(const std::string& folder) {
  std::string source;
  for (int line = 1; line <= 100; ++line) source += "\tstatement_" + std::to_string(line) + "(a < b);\r\n";
  write_file(folder + "/app.c", source);
  Profile profile = with_source_at(known_stacks().build(), folder + "/app.c");
  profile.summary.unprofiled.push_back({"/bin/static-tool", "statically linked"});
  for (Function& function : profile.functions) function.signature = function.name + "(int)";
  for (Sample& sample : profile.samples) {
    if (sample.thread == 1 && sample.time_ns <= 40 * kMs) sample.state = SampleState::kernel;
  }
  return profile;
}

// Adds a second of waiting: 400 ms in the worker, and 600 ms in a thread that does nothing else.
Profile waiting_profile() {
  ProfileBuilder builder = known_stacks();
  builder.thread("worker").folded("start;lock;[waiting: futex] 350\nstart;work;[runnable] 50\n");
  builder.thread("sleeper").folded("start;idle;[waiting: poll] 600\n");
  Profile profile = builder.build();
  profile.summary.wall = true;
  profile.spans = {{0, "reading", 0, 400 * kMs},
                   {0, "tokens", 0, 300 * kMs},
                   {0, "walking", 400 * kMs, 600 * kMs},
                   {0, "checkpoint", 325 * kMs, 325 * kMs, true}};
  return profile;
}

// One second of a Python script.
Profile script_profile(const std::string& folder) {
  const std::string file = folder + "/job.py";
  write_file(file, "one\ntwo\nthree\nfour\nfive\nsix\nseven\n");
  const std::string top = "_start@python3;_PyEval_EvalFrameDefault@python3;<module>:6@" + file;
  return ProfileBuilder()
      .folded(top + ";dedupe:3@" + file + "#2;python3+0x10@python3 500")
      .folded(top + ";dedupe:4@" + file + "#2 100")
      .folded(top + ";PyImport_Import@python3;<module>:9@/usr/lib/python3.11/re.py 300")
      .folded("_start@python3;Py_FinalizeEx@python3 100")
      .build();
}

// A step is 1 ms. "app" holds 200, 700, 200, 300, 600 and 300 kB, and restates that at the last step. "tool"
// holds 50 kB, and exits after 3 ms.
Profile heap_profile(uint32_t interval) {
  Profile profile =
      ProfileBuilder()
          .blocks("main;keep:5 200\n main;first 500\n main;first -500\n main;keep:5 100", 1000, interval)
          .labels({{"phase", "late"}})
          .blocks("main;second 300\n main;second -300", 1000, interval)
          .labels({})
          .blocks("main;keep:5 300", 1000, interval)
          .thread("main", "tool")
          .blocks("helper 50", 1000, interval)
          .build();
  profile.heap.back().restates = true;
  profile.heap.back().allocated = 0;
  profile.processes[1].end_ns = 3 * kMs;
  for (Process& process : profile.processes) process.ending = Ending::exited;
  profile.resident = {{0, 0, 2'000'000}, {0, 1, 1'000'000}};
  return profile;
}

std::vector<std::string> names_hostile_to_a_page() {
  std::vector<std::string> names = hostile_names();
  names.insert(names.end(), {"</script><img src=x onerror=alert(1)>", "<!--<script>", "{{script}}",
                             "__proto__", "a\nb\x1b[31m\xff", std::string(100'000, '<')});
  return names;
}

Profile hostile_profile(const std::string& folder) {
  const std::vector<std::string> names = names_hostile_to_a_page();
  ProfileBuilder builder;
  builder.folded("main:1 100\n");
  for (const std::string& name : names)
    builder.thread(name, name).labels({{name, name}}).stack({"main", name});
  const std::string path = folder + "/<b>\"'\n.c";
  write_file(path, "</script><img src=x onerror=alert(1)>\x1b\xff\n");
  Profile profile = with_source_at(builder.build(), path);
  profile.summary.command = profile.summary.warnings = names;
  profile.modules[0].path = "<img src=x>";
  for (const std::string& name : names) profile.spans.push_back({0, name, 0, 50 * kMs});
  return profile;
}

Profile profile_with_a_pipe_for_source(const std::string& folder) {
  if (mkfifo((folder + "/pipe.c").c_str(), 0600) != 0) throw system_error("mkfifo");
  return with_source_at(known_stacks().build(), folder + "/pipe.c");
}

DiffPage known_comparison() {
  return {.base_title = "old.prof",
          .new_title = "</script>new.prof",
          .verdict = "Slower by 10%",
          .notes = {"5 runs a side"},
          .changes = {{"scan", 0.1, 0.3, 0.2, true},
                      {"<img src=x>", 0.11, 0, -0.11, true},
                      {"print", 0.1, 0.12, 0.02, false}},
          .nodes = {{kNone, "main", 1.0, 1.1, false},
                    {0, "parse", 0.4, 0.6, false},
                    {1, "scan", 0.1, 0.3, false, 0},
                    {0, "solve", 0.3, 0.31, true},
                    {0, "<img src=x>", 0.11, 0, false, 1},
                    {3, "print", 0.1, 0.12, true, 2},
                    {1, "read", 0.1, 0.101, true}}};
}

std::string fixture_page(const std::string& name, const std::string& folder) {
  const std::map<std::string, std::function<std::string()>> pages = {
      {"known", [&] { return profile_page(known_profile(folder), {.embed_source = true}); }},
      {"narrowed",
       [&] {
         return profile_page(known_profile(folder), {.selection = {.threads = {"main"}}, .signatures = true});
       }},
      {"waiting", [] { return profile_page(waiting_profile(), {.selection = {.metric = "wall"}}); }},
      {"script", [&] { return profile_page(script_profile(folder), {.embed_source = true}); }},
      {"allocations", [] { return profile_page(profile_with_allocations(), {.selection = {"allocated"}}); }},
      {"heap", [] { return profile_page(heap_profile(1), {.selection = {"peak"}}); }},
      {"late-heap",
       [] {
         return profile_page(heap_profile(1), {.selection = {.metric = "peak", .from_ns = 3 * kMs + 1}});
       }},
      {"sampled-heap", [] { return profile_page(heap_profile(100'000), {.selection = {"leaked"}}); }},
      {"hostile", [&] { return profile_page(hostile_profile(folder), {.embed_source = true}); }},
      {"pipe", [&] { return profile_page(profile_with_a_pipe_for_source(folder), {.embed_source = true}); }},
      {"empty", [] { return profile_page({}, {}); }},
      {"deep", [] { return profile_page(deep_profile(), {}); }},
      {"wide", [] { return profile_page(wide_profile(), {}); }},
      {"comparison", [] { return diff_page(known_comparison()); }},
      {"empty-comparison", [] { return diff_page({}); }},
      {"heap-comparison",
       [] {
         return diff_page({.unit = Unit::bytes,
                           .changes = {{"cache", 2000, 5e6, 1, true}},
                           .nodes = {{kNone, "cache", 2000, 5e6, false, 0}}});
       }},
  };
  if (!pages.contains(name)) throw Error("no fixture is named " + name);
  return pages.at(name)();
}

}  // namespace
}  // namespace prof::test

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw prof::Error("usage: page_fixtures NAME FOLDER");
    const std::string name = argv[1];
    const std::string folder = argv[2];
    prof::write_file(folder + "/" + name + ".html", prof::test::fixture_page(name, folder));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
