// The program or the collector crashes, is killed, stops or runs out of disk.
#include <zstd.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <csignal>
#include <random>

#include "tests/end_to_end/subject.h"
#include "tests/support/leftovers.h"
#include "tests/support/skip.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

void pause_at_random(int round) {
  std::mt19937 random(round);
  usleep(std::uniform_int_distribution<useconds_t>(0, 300'000)(random));
}

bool nothing_runs_in(const Recording& recording) {
  return eventually([&] { return processes_using(recording.folder()).empty(); });
}

// The file with each zstd frame in it unpacked after it.
std::string with_frames_unpacked(const std::string& file) {
  const std::string magic = "\x28\xb5\x2f\xfd";
  std::string all = file;
  std::string buffer(1 << 24, '\0');
  for (size_t at = file.find(magic); at != std::string::npos; at = file.find(magic, at + 1)) {
    const size_t packed = ZSTD_findFrameCompressedSize(&file[at], file.size() - at);
    if (ZSTD_isError(packed) != 0) continue;
    const size_t size = ZSTD_decompress(buffer.data(), buffer.size(), &file[at], packed);
    if (ZSTD_isError(size) == 0) all.append(buffer, 0, size);
  }
  return all;
}

TEST_CASE("a program that crashes dies of its signal, and the profile is whole up to then") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  const Outcome outcome = run(profiled(recording, subject({"crash"}), preloaded));
  CAPTURE(preloaded, outcome);
  CHECK(outcome.status == 128 + SIGSEGV);
  CHECK(recording.folded().seconds("main;wind_down") == Approx(0.1).margin(0.04));
}

TEST_CASE("a program killed at a random moment leaves a profile") {
  const int round = GENERATE(range(0, 6));
  const Recording recording;
  RunningProgram running(profiled(recording, subject({"until", "never"}), round % 2 == 1));
  const pid_t program = wait_until_ready(running);
  pause_at_random(round);
  kill(program, SIGKILL);
  const Outcome outcome = running.wait();
  CAPTURE(round, outcome);
  CHECK(outcome.status == 128 + SIGKILL);
  CHECK(recording.folded().has("main;warm_up;burn"));
  CHECK(nothing_runs_in(recording));
}

TEST_CASE("when the collector is killed at a random moment the program runs on, and the file opens") {
  const int round = GENERATE(range(0, 6));
  const Recording recording;
  RunningProgram running(
      profiled(recording, shell(R"("$1" until stop && "$1" compute 1 && echo finished)"), round % 2 == 1));
  wait_until_ready(running);
  const pid_t collector = collector_of(recording);
  pause_at_random(round);
  kill(collector, SIGKILL);
  recording.folder().write("stop", "");
  CAPTURE(round);
  CHECK(eventually([&] { return running.out().ends_with("done\nfinished\n"); }));
  running.wait();
  CHECK(run_prof({"report", recording.file()}).status == 0);
  CHECK(nothing_runs_in(recording));
}

TEST_CASE("what was flushed before the collector died is kept") {
  const Recording recording;
  RunningProgram running(recording.preload(subject({"until", "stop"})));
  wait_until_ready(running);
  const std::string snapshot = recording.folder() / "snapshot.prof";
  REQUIRE(eventually([&] {
    usleep(200'000);
    recording.folder().copy(recording.file(), "snapshot.prof");
    return info_of(snapshot).samples > 0;
  }));
  kill(collector_of(recording), SIGKILL);
  recording.folder().write("stop", "");
  CHECK(running.wait().status == 0);
  CHECK(recording.info().samples >= info_of(snapshot).samples);
}

TEST_CASE("while the collector is stopped the program runs, starts others and exits") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  RunningProgram running(profiled(
      recording, shell(R"("$1" until stop && for i in $(seq 30); do /bin/true; done && echo finished)"),
      preloaded));
  wait_until_ready(running);
  const pid_t collector = collector_of(recording);
  kill(collector, SIGSTOP);
  recording.folder().write("stop", "");
  CAPTURE(preloaded);
  CHECK(eventually([&] { return running.out().ends_with("finished\n"); }, std::chrono::seconds(20)));
  if (preloaded) CHECK(running.wait().status == 0);
  kill(collector, SIGCONT);
  if (!preloaded) CHECK(running.wait().status == 0);
  CHECK(nothing_runs_in(recording));
  CHECK(recording.folded().has("main;wind_down;burn"));
}

TEST_CASE("when the disk fills the program runs on, prof says so, and what was written opens") {
  const Recording recording;
  // One page of disk, in a mount namespace that ends with the shell.
  const std::string script = R"(mkdir disk && mount -t tmpfs -o size=4k tmpfs disk || exit 77
      "$1" record -o disk/full.prof -F 5000 -- sqlite3 :memory: ".read $2"; cp disk/full.prof recording.prof)";
  const std::string query = source_path("tests/workloads/sort_query.sql");
  const Outcome outcome = run(
      {.arguments = {"unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", prof_path(), query},
       .directory = recording.folder().path()});
  if (outcome.status == 77 || outcome.err.starts_with("unshare:")) {
    skip_for_machine("cannot mount a small file system");
    return;
  }
  CAPTURE(outcome);
  CHECK(std::stol(outcome.out) > 0);
  CHECK(occurrences(outcome.err, "No space left on device") >= 1);
  CHECK(run_prof({"report", recording.file()}).status == 0);
}

TEST_CASE("Ctrl-C and SIGTERM reach the program once, and the profile is finished") {
  const auto [signal, to_group, preloaded] = GENERATE(table<int, bool, bool>({
      {SIGINT, true, false},
      {SIGINT, true, true},
      {SIGINT, false, false},
      {SIGTERM, false, false},
      {SIGTERM, true, false},
      {SIGTERM, true, true},
  }));
  const Recording recording;
  RunningProgram running(profiled(recording, subject({"signals"}), preloaded));
  wait_until_ready(running);
  kill(to_group ? -running.pid() : running.pid(), signal);
  const Outcome outcome = running.wait();
  CAPTURE(signal, to_group, preloaded, outcome);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains("signals: 1\n"));
  CHECK(recording.folded().seconds("main;wind_down") == Approx(0.1).margin(0.04));
}

TEST_CASE("Ctrl-C typed at a terminal reaches the program once") {
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  REQUIRE((terminal && unlockpt(terminal.get()) == 0));
  const std::string device = ptsname(terminal.get());
  const Recording recording;
  Invocation program = subject({"signals"});
  program.before_exec = [&] { dup2(Descriptor(open(device.c_str(), O_RDWR)).get(), STDIN_FILENO); };
  RunningProgram running(recording.record(program));
  wait_until_ready(running);
  REQUIRE(write(terminal.get(), "\003", 1) == 1);
  const Outcome outcome = running.wait();
  CHECK_THAT(outcome.out, Catch::Contains("signals: 1\n"));
  CHECK(recording.folded().has("main;wind_down;burn"));
}

TEST_CASE("the collector keeps none of the program's pipes open") {
  const Recording recording;
  // cat ends only when nobody holds the pipe, and the subject only after cat.
  const std::string script = R"((LD_PRELOAD="$2" PROF_OUTPUT=recording.prof exec sh -c
      'exec >/dev/null 2>&1 7>&-; exec "$0" until stop' "$1" 2>&1 7>&1) | { cat; touch stop; })";
  Invocation invocation = shell(script);
  std::replace(invocation.arguments[2].begin(), invocation.arguments[2].end(), '\n', ' ');
  invocation.arguments.push_back(library_path());
  invocation.directory = recording.folder().path();
  invocation.timeout = std::chrono::seconds(30);
  CHECK(output_of(invocation).empty());
  CHECK(recording.folded().has("main;wind_down;burn"));
}

TEST_CASE("a recording leaves no process, and no file but the profile") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  Invocation program = shell(R"("$1" compute 1 && cat /proc/self/maps)");
  program.environment = {{"TMPDIR", recording.folder().path()},
                         {"XDG_RUNTIME_DIR", recording.folder().path()}};
  const std::string maps = output_of(profiled(recording, program, preloaded));
  // Memory that has no name in any file system goes when its last user does.
  CHECK_THAT(maps,
             Catch::Contains("/memfd:prof") && !Catch::Contains("/dev/shm/") && !Catch::Contains("/SYSV"));
  CHECK(nothing_runs_in(recording));
  CHECK(names_in(recording.folder().path()) == std::vector<std::string>{"recording.prof"});
}

TEST_CASE("stack bytes never reach the profile") {
  const Recording recording;
  output_of(recording.record(subject({"secret", "drowssap-terces"})));
  const std::string contents = with_frames_unpacked(read_text(recording.file()));
  CHECK(occurrences(contents, "keep_secret") > 0);
  CHECK(occurrences(contents, "secret-password") == 0);
}

}  // namespace
}  // namespace prof::test
