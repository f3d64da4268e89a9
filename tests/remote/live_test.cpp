// --listen and --push on real recordings.
#include <sys/stat.h>
#include <sys/un.h>

#include <csignal>

#include "collector/remote/listening_socket.h"
#include "tests/remote/peers.h"
#include "tests/support/product.h"

namespace prof::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

Invocation subject_with(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), build_path("tests/end_to_end/subject"));
  return {.arguments = arguments};
}

// With no output named.
Invocation recorded_in(const TempFolder& folder, std::vector<std::string> options,
                       const Invocation& program) {
  options.insert(options.begin(), {prof_path(), "record"});
  options.emplace_back("--");
  options.insert(options.end(), program.arguments.begin(), program.arguments.end());
  return {.arguments = options, .environment = program.environment, .directory = folder.path()};
}

uint16_t served_port(const RunningProgram& program) {
  REQUIRE(eventually([&] { return program.err().find("/debug/pprof/profile\n") != std::string::npos; }));
  return port_in(program.err());
}

Outcome go_pprof(const TempFolder& folder, const std::string& view, const std::string& source) {
  return run({.arguments = {"go", "tool", "pprof", view, source},
              .environment = {{"PPROF_TMPDIR", folder.path()}, {"NO_PROXY", "*"}}});
}

int64_t pushed_samples(const MockPyroscope& server) {
  int64_t samples = 0;
  for (const auto& [stack, count] : server.counts()) samples += count;
  return samples;
}

}  // namespace

TEST_CASE("go tool pprof reads a live recording, which each scrape wakes") {
  const TempFolder folder;
  const TempFolder saved;
  RunningProgram program(recorded_in(folder, {"--idle", "--listen", "0"}, subject_with({"until", "stop"})));
  program.wait_for_output("ready");
  const uint16_t port = served_port(program);
  const std::string url = "http://127.0.0.1:" + std::to_string(port) + "/debug/pprof/";
  const RawClient until_the_end(port, get_request("/debug/pprof/profile?seconds=300"));

  const Outcome scrape = go_pprof(saved, "-traces", url + "profile?seconds=1");
  INFO(scrape);
  CHECK_THAT(scrape.out, Contains("Type: cpu") && Contains("compute\n") && Contains("thread:  subject") &&
                             !Contains("tid:"));
  CHECK_THAT(go_pprof(saved, "-top", url + "heap").err,
             Contains("404 Not Found - this recording has no heap"));

  folder.write("stop", "");
  CHECK(program.wait().status == 0);
  const std::string answer = until_the_end.answer();
  REQUIRE_THAT(answer, StartsWith("HTTP/1.1 200"));
  const std::string file = saved.write("last.pb.gz", answer.substr(answer.find("\r\n\r\n") + 4));
  CHECK_THAT(go_pprof(saved, "-top", file).out, Contains("wind_down"));
  CHECK(names_in(folder.path()) == std::vector<std::string>{"stop"});
}

TEST_CASE("go tool pprof gets the live heap at once, and its change over some seconds") {
  const TempFolder folder;
  const TempFolder saved;
  std::vector<std::string> options = {"--heap", "--listen", "0"};
  const bool is_idle = GENERATE(false, true);
  if (is_idle) options.emplace_back("--idle");
  RunningProgram program(
      recorded_in(folder, options, {.arguments = {build_path("tests/workloads/leaking_service"), "0"}}));
  program.wait_for_output("ready");
  const std::string url = "http://127.0.0.1:" + std::to_string(served_port(program)) + "/debug/pprof/";
  std::string top;
  CHECK(eventually([&] {
    top = go_pprof(saved, "-top", url + "heap").out;
    return top.find("fill_cache") != std::string::npos;
  }));
  CHECK_THAT(top, Contains("Type: inuse_space"));
  CHECK_THAT(go_pprof(saved, "-top", url + "allocs").out, Contains("Type: alloc_space"));
  if (!is_idle) {
    CHECK_THAT(go_pprof(saved, "-top", url + "heap?seconds=1").out,
               Contains("Type: inuse_space") && !Contains("fill_cache"));
  }
  kill(program.pid(), SIGTERM);
  program.wait();
}

TEST_CASE("scrapes are limited in number, and one of a sleeping program is a valid profile") {
  const Recording recording;
  Invocation sleeper = recording.preload({.arguments = {"sleep", "300"}});
  sleeper.environment["PROF_LISTEN"] = ":0";
  sleeper.environment["PROF_IDLE"] = "1";
  RunningProgram program(sleeper);
  const uint16_t port = served_port(program);
  std::vector<RawClient> clients;
  while (clients.size() < 9) clients.emplace_back(port, get_request("/debug/pprof/profile?seconds=300"));
  REQUIRE(eventually([&] { return std::ranges::any_of(clients, &RawClient::has_answer); }));
  CHECK_THAT(std::ranges::find_if(clients, &RawClient::has_answer)->answer(), StartsWith("HTTP/1.1 503"));

  clients.clear();
  std::string answer;
  REQUIRE(eventually([&] {
    answer = RawClient(port, get_request("/debug/pprof/profile?seconds=1")).answer();
    return answer.starts_with("HTTP/1.1 200");
  }));
  const std::string file = recording.folder().write("idle.pb.gz", answer.substr(answer.find("\r\n\r\n") + 4));
  CHECK_THAT(go_pprof(recording.folder(), "-raw", file).out, Contains("samples/count cpu/nanoseconds"));
  kill(program.pid(), SIGTERM);
  program.wait();
  recording.info();  // waits for the collector
}

TEST_CASE("a bad setting stops prof record before the program, and costs a preloaded program one line") {
  const remote::ListeningSocket taken = remote::listen_on("0");
  const Recording recording;
  const Invocation echo{.arguments = {"echo", "ran"}};
  for (const auto& [options, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--listen", taken.address}, "Address already in use"},
           {{"--listen", "nonsense"}, "give PORT"},
           {{"--push", "http://user:hunter2@" + taken.address}, "PROF_PUSH_AUTH"},
           {{"--push-label", "a=b"}, "--push"}}) {
    const Outcome outcome = run(recording.record(echo, options));
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, Contains(cause) && !Contains("hunter2"));
  }
  CHECK(names_in(recording.folder().path()).empty());

  Invocation preloaded = recording.preload(echo);
  preloaded.environment["PROF_LISTEN"] = taken.address;
  const Outcome outcome = run(preloaded);
  CHECK(outcome.out == "ran\n");
  CHECK(outcome.err == "prof: cannot listen on " + taken.address +
                           ": Address already in use; the program runs unprofiled\n");
}

TEST_CASE("the program gets no socket, and neither a file nor a TLS library comes unasked") {
  const ClosedPort nobody;
  const TempFolder folder;
  const Invocation list{.arguments = {"ls", "-l", "/proc/self/fd"}};
  CHECK_THAT(
      output_of(recorded_in(folder, {"--listen", "0", "--push", nobody.url(), "--rotate", "1s"}, list)),
      !Contains("socket:"));
  const Invocation maps{.arguments = {"sh", "-c", "cat /proc/$PPID/maps"}};
  CHECK_THAT(output_of(recorded_in(folder, {"--listen", "0"}, maps)),
             Contains("bin/prof") && !Contains("libcurl") && !Contains("libssl"));
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("every sample of a recording is pushed once") {
  const MockPyroscope server;
  const Recording recording;
  Invocation program = subject_with({"compute", "300"});
  program.environment["PROF_PUSH_HEADERS"] = "Authorization: Bearer hunter2";
  SECTION("in segments") {
    program =
        recorded_in(recording.folder(),
                    {"--push", server.url(), "--push-label", "a=b", "--rotate", "100ms", "-o", "."}, program);
  }
  SECTION("under LD_PRELOAD, after the program's exit") {
    program.environment.insert({{"PROF_PUSH", server.url()}, {"PROF_PUSH_LABEL", "a=b"}});
    program = recording.preload(program);
  }
  RunningProgram running(program);
  CHECK(running.wait().status == 0);
  int64_t samples = 0;
  for (const std::string& name : names_in(recording.folder().path()))
    samples += info_of(recording.folder() / name).samples;
  CHECK(samples > 0);
  // On a loaded machine the mock may miss the deadline at the end, which is then told.
  const auto told_of_loss = [&] { return running.err().find("did not reach") != std::string::npos; };
  CHECK(eventually([&] { return pushed_samples(server) == samples || told_of_loss(); }));
  CHECK(pushed_samples(server) <= samples);
  for (const Ingested& request : server.requests()) {
    CHECK(request.name == "subject{a=b}");
    CHECK_THAT(request.headers, Contains("Authorization: Bearer hunter2"));
  }
}

TEST_CASE("the collector gives up on a silent server at the end, and tells the journal") {
  const MockPyroscope server({"hang"});
  const TempFolder folder;
  sockaddr_un path{.sun_family = AF_UNIX};
  (folder / "journal").copy(path.sun_path, sizeof path.sun_path - 1);
  const auto* address = reinterpret_cast<const sockaddr*>(&path);
  const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  REQUIRE((bind(listener.get(), address, sizeof path) == 0 && listen(listener.get(), 1) == 0));

  Invocation program = subject_with({"compute", "100"});
  program.directory = folder.path();
  program.environment = {{"LD_PRELOAD", library_path()},
                         {"PROF_PUSH", "http://user:hunter2@127.0.0.1:" + server.port()}};
  // As systemd does.
  program.before_exec = [address] {
    const Descriptor stream(socket(AF_UNIX, SOCK_STREAM, 0));
    struct stat status {};
    if (connect(stream.get(), address, sizeof(sockaddr_un)) != 0 || fstat(stream.get(), &status) != 0)
      _exit(1);
    dup2(stream.get(), STDERR_FILENO);
    setenv("JOURNAL_STREAM", (std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino)).c_str(),
           1);
  };
  output_of(program);
  const Descriptor journal(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  // The collector's exit ends the stream.
  CHECK_THAT(read_to_end(journal),
             Contains("1 profile did not reach " + server.url()) && !Contains("hunter2"));
  CHECK(names_in(folder.path()) == std::vector<std::string>{"journal"});
}

}  // namespace prof::test
