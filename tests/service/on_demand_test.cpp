#include <pty.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <termios.h>

#include <csignal>

#include "collector/profile/reader.h"
#include "tests/service/service.h"
#include "tests/support/leftovers.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

using Catch::Contains;

Invocation idle(const Recording& recording, const Invocation& program) {
  Invocation invocation = recording.preload(program);
  invocation.environment.erase("PROF_OUTPUT");
  invocation.environment["PROF_IDLE"] = "1";
  return invocation;
}

void check_only_its_own_time(const std::string& path, const std::string& phase) {
  const ProfileInfo info = info_of(path);
  const FoldedStacks folded = folded_of(path);
  CAPTURE(info.json, folded);
  CHECK(folded.share("main;serve;" + phase) > 0.8);
  CHECK_FALSE(folded.has(phase == "morning" ? "evening" : "morning"));
  CHECK(info.processes == 2);
  CHECK(info.threads == 3);
  // Each busy thread may take 20 ms to notice, and the kernel's counts lag by a tick.
  CHECK(info.sampled_cpu_seconds == Approx(info.cpu_seconds).margin(0.07).epsilon(0.1));
  CHECK(info.cpu_seconds < 2 * static_cast<double>(read_profile(path).summary.duration_ns) / 1e9 + 0.5);
}

TEST_CASE("an idle service gives separate captures, and between them runs no clock that it need not") {
  const bool has_perf_events = GENERATE(true, false);
  if (has_perf_events && skipped_without_perf_events()) return;
  const Recording recording;
  Invocation program = server({has_perf_events ? "0" : "20"});
  program.ordinary_user = true;
  program.refuse_perf_events = !has_perf_events;
  Service service(recording, idle(recording, program));

  check_only_its_own_time(service.capture_samples("first"), "morning");
  service.pass_noon();
  const std::string second = service.capture_samples("second", {"--wall"});
  check_only_its_own_time(second, "evening");
  const double seconds = static_cast<double>(read_profile(second).summary.duration_ns) / 1e9;
  CHECK(folded_of(second, {"--metric", "wall"}).seconds("sleeper") == Approx(seconds).epsilon(0.3));
  CHECK(folded_of(second, {"--label", "time=evening"}).share("evening") > 0.8);
  CHECK_THAT(run_prof({"report", second, "--group-by", "process"}).out, Contains("server: worker"));
  CHECK_THAT(run_prof({"capture", service.pid(), "--last", "1s", "-o", service.captures() / "none"}).err,
             Contains("idle"));
  CHECK(names_in(service.captures().path()) == std::vector<std::string>{"first", "second"});

  const Outcome outcome = service.stop();
  CHECK_THAT(outcome.out, Contains(has_perf_events ? "timer: 0 ms" : "timer: 20 ms"));
  CHECK(outcome.err.empty());
  for (const std::string& name : names_in(recording.folder().path())) CHECK_FALSE(name.ends_with(".prof"));
}

TEST_CASE("a capture wakes the threads that a task clock cannot") {
  if (skipped_without_perf_events()) return;
  const std::string quirk = GENERATE("sleepers", "short signal queue", "unreadable program", "filter");
  CAPTURE(quirk);
  const Recording recording;
  Invocation program = server();
  program.ordinary_user = true;
  program.environment["QUIRK"] = quirk;
  program.before_exec = [&] {
    const rlimit few{128, 128};
    if (quirk == "sleepers") setrlimit(RLIMIT_NOFILE, &few);
    const rlimit short_queue{900, 900};
    if (quirk == "short signal queue") setrlimit(RLIMIT_SIGPENDING, &short_queue);
  };
  const Invocation invocation = idle(recording, program);
  if (quirk == "unreadable program" && geteuid() == 0)
    REQUIRE(chmod(invocation.arguments[0].c_str(), 0711) == 0);
  Service service(recording, invocation);
  // By the end of the first, the collector has judged every thread. Then the timers have time to stop.
  service.capture("first", {"--for", "50ms"});
  const std::string stat = "/proc/" + service.pid() + "/schedstat";
  const int64_t idle_from_ns = std::stoll(read_text(stat));
  REQUIRE(eventually([&] { return std::stoll(read_text(stat)) > idle_from_ns + 60'000'000; }));
  service.pass_noon();
  const ProfileInfo info = info_of(service.capture_samples("second"));
  CAPTURE(info.json);
  CHECK(info.sampled_cpu_seconds > 0.7 * info.cpu_seconds);
  service.stop();
}

TEST_CASE("a dump of an idle service shows where its threads run") {
  const Recording recording;
  Service service(recording, idle(recording, server()));
  CHECK(eventually([&] {
    return run_prof({"dump", service.pid()}).out.find("morning") != std::string::npos;
  }));
  service.stop();
}

TEST_CASE("the file of an idle recording gets what was captured, and nothing else") {
  const Recording recording;
  Service service(recording, recording.record(server(), {"--idle", "--clock", "timer"}));
  service.pass_noon();
  const ProfileInfo first = info_of(service.capture("first", {"--for", "200ms"}));
  const ProfileInfo second = info_of(service.capture("second", {"--for", "200ms", "--wall"}));
  service.stop();
  const ProfileInfo whole = recording.info();
  CHECK(whole.samples == first.samples + second.samples);
  CHECK(whole.cpu_seconds == Approx(first.cpu_seconds + second.cpu_seconds).margin(1e-4));
  CHECK(whole.threads == 3);
  CHECK(read_profile(recording.file()).threads.size() == 3);
  CHECK_FALSE(read_profile(recording.file()).summary.wall);
}

TEST_CASE("the recent past can be saved, and the recording loses nothing by it") {
  const Recording recording;
  Service service(recording, recording.record(server()));
  REQUIRE(eventually([&] { return recording.folded().has("morning"); }));
  service.pass_noon();
  service.capture_samples("pause");  // at least 400 ms
  const std::string recent = service.capture("recent", {"--last", "300ms"});
  CHECK_FALSE(folded_of(recent).has("morning"));
  CHECK(read_profile(recent).summary.duration_ns == 300'000'000);

  const Outcome all = run_prof({"capture", service.pid(), "--last", "1h", "-o", service.captures() / "all"});
  CHECK_THAT(all.err, Contains("covers only"));
  CHECK(folded_of(service.captures() / "all").has("main;serve;morning"));
  CHECK(folded_of(service.captures() / "all").has("main;serve;evening"));
  CHECK_THAT(
      run_prof({"capture", service.pid(), "--last", "1s", "--wall", "-o", service.captures() / "none"}).err,
      Contains("no waiting time"));

  service.stop();
  const ProfileInfo whole = recording.info();
  CHECK(whole.sampled_cpu_seconds == Approx(whole.cpu_seconds).epsilon(0.1));
  CHECK(whole.named_frames > 0.7);
  CHECK(read_profile(recording.file()).threads.size() == 3);
}

TEST_CASE("a capture that is cut short keeps what it has") {
  const std::string cause = GENERATE("Ctrl-C", "the program's end", "the collector's death");
  CAPTURE(cause);
  const Recording recording;
  Service service(recording, recording.preload(server()));
  const std::string path = service.captures() / "cut";
  RunningProgram capture({{prof_path(), "capture", service.pid(), "--for", "1h", "-o", path}});
  REQUIRE(eventually([&] { return run_prof({"export", path}).out.find("morning") != std::string::npos; }));
  if (cause == "Ctrl-C") kill(capture.pid(), SIGINT);
  if (cause == "the collector's death") kill(processes_holding(recording.file()).at(0), SIGKILL);
  service.stop();

  const Outcome outcome = capture.wait();
  CAPTURE(outcome);
  CHECK(outcome.status == (cause == "the collector's death" ? 2 : 0));
  CHECK_THAT(outcome.err, Contains(path));
  CHECK(read_profile(path, {.quiet = true}).summary.finished == (outcome.status == 0));
  CHECK(folded_of(path).has("main;serve;morning"));
}

TEST_CASE("another user cannot capture") {
  if (geteuid() != 0) return skip_for_machine("it takes root to be two users");
  const Recording recording;
  Service service(recording, idle(recording, server()));
  // A process of the other user that knows the session's name, as any may from /proc/net/unix.
  const std::string maps = read_text("/proc/" + service.pid() + "/maps");
  const std::string name = maps.substr(maps.find("/memfd:prof-") + std::string("/memfd:prof-").size(), 16);
  const std::string ask = R"(
import socket, struct, sys
connection = socket.socket(socket.AF_UNIX)
connection.connect(("\0prof-" + sys.argv[1] + "-control").ljust(108, "\0"))
print(connection.recv(4096)[8:].decode())
)";
  CHECK(output_of({.arguments = {"python3", "-c", ask, name}, .directory = "/", .ordinary_user = true}) ==
        "only the recording's user and root may ask\n");
  CHECK_THAT(run_prof({"capture", std::to_string(getpid()), "--for", "1s"}).err,
             Contains("not being recorded"));
  service.stop();
}

TEST_CASE("top shows the hottest functions, ends at q and leaves the terminal as it was") {
  const Recording recording;
  Service service(recording, idle(recording, server()));
  const Outcome piped = run_prof({"top", service.pid(), "--for", "300ms", "--wall"});
  CHECK_THAT(piped.out, Contains("sleeper") && !Contains("\x1b"));

  int master = -1;
  int slave = -1;
  winsize size{.ws_row = 12, .ws_col = 100};
  REQUIRE(openpty(&master, &slave, nullptr, nullptr, &size) == 0);
  const Descriptor screen(master);
  const Descriptor terminal(slave);
  fcntl(master, F_SETFL, O_NONBLOCK);
  RunningProgram top({.arguments = {"sh", "-c", R"(exec "$@" <"$0" >"$0")", ttyname(slave), prof_path(),
                                    "top", service.pid(), "--sort", "total"},
                      .environment = {{"TERM", "xterm"}}});
  std::string shown;
  const auto shows = [&](const std::string& text) {
    std::array<char, 4096> piece{};
    shown.append(piece.data(), std::max<ssize_t>(read(master, piece.data(), piece.size()), 0));
    return shown.find(text) != std::string::npos;
  };
  CHECK(eventually([&] { return shows("serve "); }));
  REQUIRE(write(master, "q", 1) == 1);
  CHECK(top.wait().status == 0);
  CHECK(std::count(shown.begin() + std::ssize(shown.substr(0, shown.rfind("\x1b[H"))), shown.end(), '\n') <
        size.ws_row);
  termios modes{};
  REQUIRE(tcgetattr(slave, &modes) == 0);
  CHECK((modes.c_lflag & ECHO) != 0);
  service.stop();
}

}  // namespace
}  // namespace prof::test
