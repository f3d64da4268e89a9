// The collector gives back what it holds, and behaves when descriptors, memory, stack or disk run out.
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <catch2/catch.hpp>

#include "tests/end_to_end/subject.h"
#include "tests/support/skip.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

std::string plugin_path() { return build_path("tests/programs/libprogram_deleted_libraries_1.so"); }

void limit_process(pid_t pid, __rlimit_resource resource, rlim_t value) {
  const rlimit limit{value, value};
  REQUIRE(prlimit(pid, resource, &limit, nullptr) == 0);
}

bool holds_file(pid_t pid, const std::string& path) {
  return std::ranges::count(processes_holding(path), pid) != 0 ||
         occurrences(read_text("/proc/" + std::to_string(pid) + "/maps"), path) != 0;
}

// `attach` is bind or connect.
Descriptor unix_socket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(end)
                                                                                             : Descriptor();
}

Descriptor listen_at(const std::string& path) {
  Descriptor listener = unix_socket(path, bind);
  REQUIRE(listen(listener.get(), 1) == 0);
  return listener;
}

Descriptor read_fifo_at(const std::string& path) {
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  return Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

TEST_CASE("an unloaded library is closed, and is the same module when it is loaded again") {
  const Recording recording;
  const std::string library = recording.folder().copy(plugin_path(), "plugin.so");
  RunningProgram running(recording.record(subject({"reload", library})));
  running.wait_for_output("unloaded\n");
  CHECK(eventually([&] { return !holds_file(running.pid(), library); }));
  recording.folder().write("again", "");
  CHECK(running.wait().status == 0);
  CHECK(recording.folded().seconds("main;work;burn") == Approx(0.1).margin(0.04));
  CHECK(occurrences(run_prof({"report", recording.file(), "-n", "0"}).out, " work ") == 1);
}

TEST_CASE("a program that is deleted after it has run is closed, while its shell runs on") {
  const Recording recording;
  RunningProgram running(recording.record(
      shell(R"(cp "$1" copy && ./copy compute 1 && rm copy && echo removed && exec "$1" until stop)")));
  running.wait_for_output("removed\n");
  CHECK(eventually([&] { return !holds_file(running.pid(), recording.folder() / "copy"); }));
  recording.folder().write("stop", "");
  CHECK(running.wait().status == 0);
  CHECK(recording.folded({"--process", "copy"}).has("main;warm_up;burn"));
}

TEST_CASE("running out of descriptors is reported as that, and not as missing debug information") {
  const Recording recording;
  const std::string library = recording.folder().copy(plugin_path(), "plugin.so");
  RunningProgram running(recording.record(subject({"reload", library})));
  running.wait_for_output("unloaded\n");
  REQUIRE(eventually([&] { return !holds_file(running.pid(), library); }));
  // Just enough to poll with.
  limit_process(running.pid(), RLIMIT_NOFILE, 8);
  recording.folder().write("again", "");
  CHECK(running.wait().status == 0);
  CHECK_THAT(run_prof({"report", recording.file()}).out,
             Catch::Contains("ran out of file descriptors") && !Catch::Contains("unnamed functions"));
}

TEST_CASE("an exception at any moment costs neither the recording nor the exit status") {
  if (kSanitized) return skip("the sanitizer has its own operator new");
  const bool timeout = GENERATE(false, true);
  const int allocation = GENERATE(1, 30, 300, 1000, 3000);
  const Recording recording;
  Invocation program = shell(timeout ? "touch started; sleep 60" : R"(touch started; "$1" compute 1 7)");
  program.environment = {{"LD_PRELOAD", build_path("tests/end_to_end/libfailing_new.so")},
                         {"FAILING_NEW", std::to_string(allocation)}};
  const Outcome outcome = run(recording.record(program, {"--wall", "--timeout", timeout ? "0.1" : "100"}));
  CAPTURE(timeout, allocation, outcome);
  CHECK(outcome.status == (timeout ? 124 : 7));
  CHECK(run_prof({"report", recording.file()}).status == 0);
  CHECK_THAT(outcome.err, !Catch::Contains("bad_alloc"));
}

TEST_CASE("a collector that runs out of memory says so, and keeps what it has") {
  if (kSanitized) return skip("the sanitizer cannot run with a limit on memory");
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  RunningProgram running(profiled(
      recording, shell(R"("$1" until stop; sqlite3 :memory: 'with recursive n(i) as (select 1 union all
          select i + 1 from n limit 1000000) select sum(i) from n'; exit 7)"),
      preloaded));
  wait_until_ready(running);
  limit_process(collector_of(recording), RLIMIT_DATA, 1);
  recording.folder().write("stop", "");
  const Outcome outcome = running.wait();
  const Outcome report = run_prof({"report", recording.file()});
  CAPTURE(preloaded, outcome, report);
  CHECK(outcome.status == 7);
  CHECK(report.status == 0);
  CHECK_THAT(outcome.err + report.out, Catch::Contains(" memory") && !Catch::Contains("damaged"));
}

TEST_CASE("a small stack limit reaches the program, and crashes no command") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  const Invocation program = shell(R"(ulimit -s; "$1" compute 1)");
  Invocation invocation = profiled(recording, program, preloaded);
  invocation.before_exec = [] {
    const rlimit limit{64 << 10, 64 << 10};
    setrlimit(RLIMIT_STACK, &limit);
  };
  const Outcome outcome = run(invocation);
  CAPTURE(preloaded, outcome);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("64\n"));
  if (!preloaded) CHECK_THAT(outcome.err, Catch::Contains("burn"));
  for (const char* command : {"report", "info", "export"}) {
    invocation.arguments = {prof_path(), command, recording.file()};
    invocation.environment.clear();
    CHECK_THAT(output_of(invocation), Catch::Contains(command == std::string("info") ? "subject" : "burn"));
  }
}

TEST_CASE("an earlier file outlives a recording that fails, which is kept beside it") {
  const bool is_profile = GENERATE(false, true);
  const Recording recording;
  recording.folder().write("recording.prof", "input\n");
  if (is_profile) output_of(recording.record({.arguments = {"true"}}));
  const std::string earlier = read_text(recording.file());
  RunningProgram running(recording.record(subject({"until", "stop"})));
  wait_until_ready(running);
  limit_process(running.pid(), RLIMIT_FSIZE, 300);
  recording.folder().write("stop", "");
  const Outcome outcome = running.wait();
  CAPTURE(is_profile, outcome);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Catch::EndsWith("recording.prof.partial\n"));
  CHECK((read_text(recording.file()) == earlier));
  CHECK(names_in(recording.folder().path()) ==
        std::vector<std::string>{"recording.prof", "recording.prof.partial", "stop"});
}

TEST_CASE("under LD_PRELOAD alone, a file that cannot grow costs one line on any kind of stderr") {
  const auto [kind, while_running] = GENERATE(
      table<std::string, bool>({{"file", false}, {"pipe", true}, {"socket", false}, {"socket", true}}));
  const Recording recording;
  Invocation program = recording.preload(subject({"until", "stop", "7"}));
  const std::string path = recording.folder() / "stderr";
  const Descriptor reader = kind == "socket" ? listen_at(path) : read_fifo_at(path);
  if (kind == "socket") program.before_exec = [&] { dup2(unix_socket(path, connect).get(), STDERR_FILENO); };
  if (kind == "pipe")
    program.before_exec = [&] { dup2(open(path.c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO); };
  RunningProgram running(program);
  wait_until_ready(running);
  // As a full disk, but with no need for a mount namespace. The line must fit in the file that is stderr.
  limit_process(collector_of(recording), RLIMIT_FSIZE, 300);
  if (while_running) REQUIRE(eventually([&] { return processes_holding(recording.file()).empty(); }));
  recording.folder().write("stop", "");
  const Outcome outcome = running.wait();
  const Descriptor stream =
      kind == "socket" ? Descriptor(accept(reader.get(), nullptr, nullptr)) : reader.duplicate();
  std::string said(1000, '\0');
  said.resize(std::max<ssize_t>(0, read(stream.get(), said.data(), said.size())));
  if (kind == "file") said = outcome.err;
  CAPTURE(kind, while_running, outcome);
  CHECK(outcome.status == 7);
  CHECK(occurrences(said, "\n") == 1);
  CHECK_THAT(said, Catch::StartsWith("prof: cannot write") && Catch::Contains("File too large"));
}

TEST_CASE("as process 1, record reaps orphans during the recording, after it, and after the program") {
  const std::vector<std::string> as_process_1 = {"unshare", "--map-root-user", "--pid", "--fork",
                                                 "--mount-proc"};
  Invocation probe{.arguments = as_process_1};
  probe.arguments.emplace_back("true");
  if (run(probe).status != 0) return skip_for_machine("pid namespaces are forbidden here");

  // A zombie keeps its place in /proc, so the loop ends only when the orphan is reaped.
  const std::string orphan =
      R"(pid=$(sh -c 'true & echo $!'); while [ -e /proc/$pid ]; do :; done; echo reaped)";
  const auto [script, duration] = GENERATE_REF(table<std::string, std::string>({
      {orphan, "100"},
      {"sleep 0.2; " + orphan, "0.01"},
      {"(while [ -e /proc/$$ ]; do :; done; " + orphan + ") &", "100"},
  }));
  const Recording recording;
  Invocation invocation = recording.record(shell(script), {"-q", "--duration", duration});
  invocation.arguments.insert(invocation.arguments.begin(), as_process_1.begin(), as_process_1.end());
  invocation.timeout = std::chrono::seconds(30);
  CAPTURE(script);
  CHECK(output_of(invocation) == "reaped\n");
}

}  // namespace
}  // namespace prof::test
