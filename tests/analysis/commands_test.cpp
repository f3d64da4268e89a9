#include "collector/analysis/commands.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <set>

#include "collector/analysis/selection.h"
#include "collector/base/text.h"
#include "tests/profile/command_builder.h"

namespace prof::analysis {
namespace {

using Lines = std::vector<std::string>;

Profile profile_of_commands(const Lines& lines) {
  CommandBuilder builder;
  for (const std::string& line : lines) builder.add(line);
  return builder.build();
}

Lines labels_of(const Lines& lines) { return command_labels(profile_of_commands(lines)); }

}  // namespace

TEST_CASE("a command's label names what it works on") {
  const auto [line, label] = GENERATE(table<std::string, std::string>({
      {"/usr/lib/gcc/cc1plus -quiet -I /src/include -MD a.cpp.d -MF a.cpp.o.d -MQ a.cpp.o /src/a.cpp "
       "-dumpbase "
       "a.cpp.cpp -dumpbase-ext .cpp -o /tmp/ccEVTGYn.s",
       "cc1plus a.cpp"},
      {"g++ -O1 -c -o a.o a.cpp", "g++ a.cpp"},
      {"as --64 -o obj/a.o /tmp/ccevtgyn.s", "as a.o"},
      {"as --64 -o /tmp/ccAAAAAA.o /tmp/ccBBBBBB.s", "as"},
      {"cc -c /src/ccounter.c", "cc ccounter.c"},
      {"ld -plugin /lib/lto.so -plugin-opt=-fresolution=/tmp/ccAAAAAA.res -o app crt1.o a.o", "ld -o app"},
      {"python3 -u tests/test_io.py -v", "python3 test_io.py"},
      {"python3 -m pytest", "python3 -m pytest"},
      {"./unit_test --gtest_filter=All/Foo.Bar/3", "unit_test --gtest_filter=All/Foo.Bar/3"},
      {"sh ./libtool --mode=compile gcc -c a.c", "sh libtool a.c"},
      {"sh -c 'exit 3'", "sh -c 'exit 3'"},
      {"sh -c 'g++ -O2 -Wall -Wextra -c src/parser.cpp -o parser.o'", "sh -c 'g++ … parser.cpp …'"},
      {"sh -c '/usr/bin/find . -name core -newer stamp -delete'", "sh -c 'find …'"},
      {"cc -g '/home/a b/my file.c'", "cc my file.c"},
      {"sh -c 'g++ -pthread -static-libgcc a.o b.o -o app -lm'", "sh -c 'g++ … -o app …'"},
      {"cc --version", "cc --version"},
      {"git status --short", "git status"},
      {"make -s -j2", "make"},
  }));
  CHECK(labels_of({line}) == Lines{label});
}

TEST_CASE("labels grow until they tell the runs of a program apart") {
  CHECK(labels_of({"cc -c /p/a/src/util.c", "cc -c /p/b/src/util.c", "cc -c /p/b/src/main.c",
                   "cc -c util.c"}) == Lines{"cc a/src/util.c", "cc b/src/util.c", "cc main.c", "cc util.c"});
  CHECK(labels_of({"cc -g -O1 a.c", "cc -g -O2 a.c", "cc -g a.c"}) ==
        Lines{"cc -O1 a.c", "cc -O2 a.c", "cc a.c"});
  CHECK(labels_of({"t --config c.json --filter=A", "t --config c.json --filter=B"}) ==
        Lines{"t --filter=A", "t --filter=B"});
  CHECK(labels_of({"python3 run.py --seed 1 --shard 1", "python3 run.py --seed 1 --shard 2"}) ==
        Lines{"python3 run.py --shard 1", "python3 run.py --shard 2"});
  CHECK(labels_of({"cc1 -E a.c", "cc1 a.c -dumpbase a.c.c", "cc1 b.c"})[1].starts_with("cc1 a.c "));
  CHECK(labels_of({"/b/io/test", "/b/net/test"}) == Lines{"io/test", "net/test"});
  CHECK(labels_of({"cc1 a.c -o /tmp/ccAAAAAA.s", "cc1 a.c -o /tmp/ccBBBBBB.s"}) ==
        Lines{"cc1 a.c", "cc1 a.c"});
  Profile one_file = profile_of_commands({"node pool.js", "/usr/bin/node pool.js"});
  one_file.processes[0].path = "/usr/bin/node";
  CHECK(command_labels(one_file) == Lines{"node pool.js", "node pool.js"});
  const Lines grid = labels_of({"t -x 1 -y 1", "t -x 1 -y 2", "t -x 2 -y 1", "t -x 2 -y 2"});
  CHECK(std::set(grid.begin(), grid.end()).size() == 4);
}

TEST_CASE("a label is safe, bounded and never empty, and a title wins") {
  Profile profile = profile_of_commands({"a", "b", "c", "d", "/usr/bin/x86_64-linux-gnu-as"});
  profile.processes[0].arguments = {"a", std::string(100'000, 'x'),
                                    "\x1b[2J\n" + std::string(900, 'y') + ".c", "", " "};
  profile.processes[1].title = "postgres: checkpointer";
  profile.processes[2].arguments = {};
  profile.processes[3].arguments = {};
  profile.processes[3].path = "";
  profile.processes[4].arguments = {"as"};
  const Lines labels = command_labels(profile);
  CHECK(display_width(labels[0]) <= kWidestCommandLabel);
  CHECK(labels[0] == terminal_text(labels[0]));
  CHECK(Lines(labels.begin() + 1, labels.end()) == Lines{"postgres: checkpointer", "c", "[unknown]", "as"});
}

TEST_CASE("thousands of runs on files of one name get their folders") {
  Lines lines;
  for (int i = 0; i < 5000; ++i) lines.push_back(fmt::format("cc -O2 -c /src/part{}/main.c", i));
  const Lines labels = labels_of(lines);
  CHECK(labels[4321] == "cc part4321/main.c");
  CHECK(std::set(labels.begin(), labels.end()).size() == lines.size());
}

TEST_CASE("a process filter tries arguments when it names no pid or program") {
  const Profile profile = profile_of_commands(
      {"make -j 4", "sh -c 'cc1 src/a.c'", "cc1 -O2 src/a.c", "cc1 -O2 src/data.c", "as -o a.o"});
  const auto matches = [&](const std::string& pattern) {
    std::string marks;
    for (const bool is_taken : selected_processes(profile, {.processes = {pattern}}))
      marks += is_taken ? 'x' : '.';
    return marks;
  };
  CHECK(matches("cc1") == "..xx.");
  CHECK(matches("cc") == "..xx.");
  CHECK(matches(std::to_string(profile.processes[1].pid)) == ".x...");
  CHECK(matches("4") == ".....");
  CHECK(matches("a.c") == ".xx..");
  CHECK(matches("cc1 data.c") == "...x.");
  CHECK(matches("src/") == ".xxx.");
  CHECK(matches("-O2 src/d") == "...x.");
  CHECK(matches("*.o") == "....x");
}

}  // namespace prof::analysis
