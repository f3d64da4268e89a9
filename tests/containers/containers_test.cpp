#include <unistd.h>

#include <algorithm>
#include <array>
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/leftovers.h"
#include "tests/support/product.h"
#include "tests/support/skip.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

bool skipped_without_namespaces() {
  if (skipped_without({"unshare", "nsenter"})) return true;
  if (run({.arguments = {"unshare", "-rnmpf", "--mount-proc", "true"}, .ordinary_user = true}).status == 0)
    return false;
  skip_for_machine("namespaces are forbidden");
  return true;
}

bool skipped_without_root() {
  if (geteuid() != 0) skip_for_machine("only root can become another user");
  return geteuid() != 0 || skipped_without({"setpriv"}) || skipped_without_namespaces();
}

// An ordinary user's script, in which $1 is contained.c and $2 its static build.
Invocation script(const std::string& text) {
  return {.arguments = {"sh", "-c", text, "sh", build_path("tests/containers/contained"),
                        build_path("tests/containers/contained_static")},
          .ordinary_user = true};
}

// Runs the command as process 1, with LD_PRELOAD set for it alone.
Invocation as_process_1(const Recording& recording, const std::string& command,
                        const std::string& unshare = "unshare -rpf --mount-proc") {
  Invocation invocation = recording.preload(script(unshare + " env LD_PRELOAD=$LIBRARY " + command));
  invocation.environment["LIBRARY"] = invocation.environment.extract("LD_PRELOAD").mapped();
  return invocation;
}

void check_silent_success(const Invocation& invocation) {
  const Outcome outcome = run(invocation);
  CAPTURE(outcome);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.err.empty());
}

bool is_finished(const ProfileInfo& info) { return nlohmann::json::parse(info.json).at("finished"); }

// Each of the functions burns 0.1 s.
void check_burns(const Recording& recording, const std::vector<std::string>& functions) {
  const FoldedStacks folded = recording.folded();
  CAPTURE(folded);
  for (const std::string& function : functions)
    CHECK(folded.seconds(function + ";burn") == Approx(0.1).margin(0.04));
}

void check_whole(const Recording& recording, const std::vector<std::string>& functions) {
  const ProfileInfo info = recording.info();
  CAPTURE(info.json);
  CHECK(is_finished(info));
  check_burns(recording, functions);
}

void check_work(const Recording& recording) {
  check_whole(recording, {"in_main", "in_fork", "in_thread", "in_spawn"});
  const ProfileInfo info = recording.info();
  CAPTURE(info.json);
  CHECK(info.unprofiled.empty());
  CHECK(info.cpu_seconds >= 0.39);
  CHECK(info.sampled_cpu_seconds == Approx(info.cpu_seconds).margin(0.15));
}

TEST_CASE("process 1 is recorded to its end, and sees no child of ours") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  const std::string command = GENERATE("$1 init", "sh -c \"exec $1 init\"", "PROF_CLOCK=timer $1 init");
  CAPTURE(command);
  check_silent_success(as_process_1(recording, command));
  check_whole(recording, {"in_main", "in_fork", "at_last"});
  CHECK_THAT(recording.info().json, !Catch::Contains("keeper"));
}

TEST_CASE("process 1 is not told of a collector that ends early or never starts") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  const auto [setting, lines] =
      GENERATE(table<std::string, size_t>({{"PROF_DURATION=0.05", 0}, {"PROF_OUTPUT=/none/a.prof", 1}}));
  const Outcome outcome = run(as_process_1(recording, setting + " sh -c \"exec $1 init\""));
  CAPTURE(outcome);
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.err, "\n") == lines);
}

TEST_CASE("a signal to all processes passes over the collector") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(as_process_1(recording, "$1 kill_all"));
  check_whole(recording, {"in_main", "at_last"});
}

TEST_CASE("the profile is finished when process 1 leaves a child running") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(as_process_1(recording, "$1 leave_child"));
  check_whole(recording, {"at_last"});
}

TEST_CASE("process 1 may become a static program, and come back") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  const bool comes_back = GENERATE(false, true);
  check_silent_success(
      as_process_1(recording, comes_back ? "$1 launch $2 launch $1 leave_child" : "$1 launch $2 in_spawn"));
  check_burns(recording, {"in_main"});
  if (comes_back) check_whole(recording, {"at_last"});
  REQUIRE(recording.info().unprofiled.size() == 1);
  CHECK(recording.info().unprofiled[0].reason == "statically linked");
}

TEST_CASE("a process 1 that dies by a signal leaves most of its profile, marked as cut") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  CHECK(run(as_process_1(recording, "$1 crash")).status > 128);
  CHECK_FALSE(is_finished(recording.info()));
  CHECK(recording.folded().seconds("burn") > 0.6);
}

TEST_CASE("the /proc of an outer pid namespace is not believed") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(as_process_1(recording, "$1 work", "unshare -rpf"));
  check_work(recording);
  CHECK_THAT(recording.info().warnings(), Catch::Contains("/proc is not mounted for this pid namespace"));
}

TEST_CASE("no collector is started where it would be process 1") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  const Outcome outcome = run(as_process_1(recording, "sh -c '/bin/echo forked; exit'", "unshare -rp"));
  CAPTURE(outcome);
  CHECK_THAT(outcome.err, Catch::StartsWith("prof: a collector would start in another pid namespace"));
  CHECK(outcome.out == "forked\n");
}

TEST_CASE("a descendant in new namespaces joins") {
  if (skipped_without_namespaces() || skipped_without({"bwrap"})) return;
  const Recording recording;
  const std::string launcher =
      GENERATE("unshare -rn", "unshare -Upf", "unshare -rnmpf --mount-proc", "unshare -rnpf unshare -rnpf",
               "unshare -r $1 clone_fork", "unshare -r $1 clone_vfork", "unshare -r $1 thread_unshares",
               "bwrap --unshare-all --ro-bind / / --tmpfs /tmp --ro-bind $PWD $PWD --proc /proc");
  const bool preloaded = GENERATE(false, true);
  CAPTURE(launcher, preloaded);
  const Invocation program = script("exec " + launcher + " $1 work");
  check_silent_success(preloaded ? recording.preload(program)
                                 : recording.record(program, {"-q", "--clock", "timer"}));
  // Under LD_PRELOAD the file is completed again once the launcher's last process has ended.
  CHECK(eventually([&] { return processes_holding(recording.file()).empty(); }));
  check_work(recording);
}

TEST_CASE("a network namespace can be entered again and again") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(recording.record(script(R"(touch net; unshare -rm sh -c '
      unshare --net=net true
      for pause in 0 0.5 0; do sleep $pause; nsenter --net=net $0 in_spawn; done' $1)"),
                                        {"-q"}));
  CHECK(recording.info().unprofiled.empty());
  CHECK(recording.folded().seconds("in_spawn") == Approx(0.3).margin(0.08));
}

TEST_CASE("a network namespace is let go of once it is empty") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  RunningProgram program(recording.record(script(R"(
      await() { echo $1; until [ -e $1 ]; do sleep 0.05; done; }
      await before; unshare -rn sh -c 'until [ -e inside ]; do sleep 0.05; done'; await after)"),
                                          {"-q"}));
  const auto count_sockets = [&] {
    const std::string folder = "/proc/" + std::to_string(program.pid()) + "/fd/";
    return std::ranges::count_if(names_in(folder), [&](const std::string& fd) {
      std::array<char, 8> target{};
      return readlink((folder + fd).c_str(), target.data(), 7) > 0 && target.data() == std::string("socket:");
    });
  };
  program.wait_for_output("before");
  // A connection is there only for a moment.
  auto before = count_sockets();
  for (int look = 0; look < 20; ++look, usleep(10'000)) before = std::min(before, count_sockets());
  recording.folder().write("before", "");
  CHECK(eventually([&] { return count_sockets() == before + 2; }));
  recording.folder().write("inside", "");
  program.wait_for_output("after");
  CHECK(eventually([&] { return count_sockets() == before; }));
  recording.folder().write("after", "");
  CHECK(program.wait().status == 0);
}

TEST_CASE("sandboxes side by side have the collector's pids, their names, waits and task clocks") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(recording.record(
      script("for i in 1 2; do unshare -rnmpf --mount-proc $1 work & done; wait"), {"-q", "--wall"}));
  const ProfileInfo info = recording.info();
  CAPTURE(info.json);
  CHECK(info.unprofiled.empty());
  CHECK_THAT(info.warnings(), !Catch::Contains("pid namespace"));
  CHECK(recording.folded({"--metric", "wall", "--thread", "worker"}).seconds("nap") > 0.4);
  if (perf_events_allowed()) CHECK(info.clock == "perf+timer");

  // Inside, both sandboxes use the same ids.
  const auto fields = nlohmann::json::parse(info.json);
  std::set<int> pids;
  for (const auto& process : fields.at("process_list")) pids.insert(process.at("pid").get<int>());
  CHECK(pids.size() == 1 + 2 * 4);
  std::set<int> tids;
  for (const auto& thread : fields.at("thread_list")) tids.insert(thread.at("tid").get<int>());
  CHECK(tids.size() == pids.size() + 2);
  CHECK(std::ranges::includes(tids, pids));
}

TEST_CASE("another process 1 below the first does not wait for the profile, or end it") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(as_process_1(recording, "sh -c \"unshare -npf $1 in_spawn; exec $1 leave_child\""));
  check_whole(recording, {"in_spawn", "at_last"});
}

TEST_CASE("process 1 does not take a vfork child with the same pid for itself") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(as_process_1(recording, "$1 vfork_process_1"));
  check_whole(recording, {"at_last"});
}

TEST_CASE("a program that cannot join is listed with the cause") {
  if (skipped_without_namespaces() || skipped_without({"bwrap"})) return;
  const Recording recording;
  const auto [launcher, cause] = GENERATE(table<std::string, std::string>(
      {{"unshare -r $1 clone_files", "its network or user namespace"},
       {"bwrap --unshare-all --ro-bind / / --tmpfs $PWD/product", "libprof.so is not readable"}}));
  output_of(recording.record(script(launcher + " $1 in_spawn")));
  REQUIRE(recording.info().unprofiled.size() == 1);
  CHECK_THAT(recording.info().unprofiled[0].reason, Catch::StartsWith(cause));
}

TEST_CASE("a program in a root of its own has names, though it ends before the collector looks") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  check_silent_success(recording.record(script(R"(mkdir -p root/usr/lib root$PWD; cp $1 root/usr/lib/app
      for file in $(ldd $1 | grep -o '/[^ ]*' | grep -v "^$PWD"); do cp --parents $file root; done
      cp -r product root$PWD
      kill -STOP $PPID; unshare -rn --root=root /usr/lib/app in_spawn; kill -CONT $PPID)"),
                                        {"-q"}));
  check_whole(recording, {"in_spawn"});
}

TEST_CASE("root's recording is joined from the sandbox of a user that it has become") {
  if (skipped_without_root()) return;
  const Recording recording;
  Invocation invocation = recording.record(
      script("setpriv --reuid=65534 --regid=65534 --clear-groups unshare -rnpf $1 work"), {"-q"});
  invocation.ordinary_user = false;
  check_silent_success(invocation);
  check_work(recording);
}

// Root's recording of a script, and what a second user can do about it.
class SecondUser {
 public:
  explicit SecondUser(const std::string& text) : program_(recording.record(roots(text))) {
    name_ = program_.wait_for_output("\n").substr(0, 16);
  }

  Invocation command(std::vector<std::string> words, const std::string& mode) const {
    const std::string contained = recording.folder().copy(build_path("tests/containers/contained"));
    words.insert(words.end(),
                 {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", contained, mode, name_});
    return {.arguments = words};
  }
  RunningProgram& program() { return program_; }

  const Recording recording;

 private:
  static Invocation roots(const std::string& text) {
    Invocation invocation = script(text);
    invocation.ordinary_user = false;
    return invocation;
  }

  RunningProgram program_;
  std::string name_;
};

TEST_CASE("another user in the new network namespace can neither join nor read") {
  if (skipped_without_root()) return;
  SecondUser other("exec unshare -n sh -c 'echo $PROF_SESSION $$; until [ -e done ]; do sleep 0.05; done'");
  const std::string pid = std::to_string(std::stoi(split_at(other.program().out(), ' ').at(1)));
  output_of(other.command({"nsenter", "-n", "-t", pid}, "ask_to_join"));
  const Outcome dump =
      run({.arguments = {other.recording.folder().copy(prof_path()), "dump", pid}, .ordinary_user = true});
  CHECK_THAT(dump.err, Catch::Contains("cannot look into process"));
  other.recording.folder().write("done", "");
  CHECK(other.program().wait().status == 0);
  CHECK(nlohmann::json::parse(other.recording.info().json).at("counters").at("connections refused") == 1);
}

TEST_CASE("another user who has taken the name in a network namespace is sent nothing") {
  if (skipped_without_root()) return;
  SecondUser other(
      "echo $PROF_SESSION; until [ -s pid ]; do sleep 0.05; done; nsenter -n -t $(cat pid) $1 in_spawn");
  const RunningProgram listener(other.command({"unshare", "-n"}, "take_name"));
  listener.wait_for_output("listening");
  other.recording.folder().write("pid", std::to_string(listener.pid()));
  CHECK(other.program().wait().status == 0);
  const std::string said = listener.wait_for_output("got");
  CHECK(occurrences(said, "got 0\n") == occurrences(said, "got"));
  CHECK(other.recording.info().unprofiled.size() == 1);
}

TEST_CASE("another user who takes the name after the recording is sent nothing from a user namespace") {
  if (skipped_without_root()) return;
  const Recording recording;
  const std::string session = output_of(recording.record({.arguments = {"printenv", "PROF_SESSION"}}));
  const std::string contained = recording.folder().copy(build_path("tests/containers/contained"));
  const RunningProgram listener(
      {.arguments = {contained, "take_name", session.substr(0, 16)}, .ordinary_user = true});
  listener.wait_for_output("listening");
  output_of({.arguments = {"unshare", "-U", "env", "LD_PRELOAD=" + library_path(),
                           "PROF_SESSION=" + split_at(session, '\n').at(0), "true"}});
  const std::string said = listener.wait_for_output("got");
  CHECK(occurrences(said, "got 0\n") == occurrences(said, "got"));
}

TEST_CASE("the steps of the Dockerfile work in a read-only root, with perf events refused") {
  if (skipped_without_namespaces()) return;
  const Recording recording;
  Invocation invocation = recording.preload(script(R"(mkdir root; unshare -rnmpf sh -ec '
      mount -t tmpfs none root
      mkdir -p root/usr root/opt root/proc root/dev root/profiles
      cp -r product root/opt/prof; cp $0 root/app; cp -d /bin /lib* root 2>/dev/null || true
      mount --rbind /usr root/usr; mount --rbind /dev root/dev; mount -t proc none root/proc
      mount --bind . root/profiles; mount -o remount,ro,bind root
      exec /usr/sbin/chroot root env LD_PRELOAD=/opt/prof/lib/libprof.so PROF_OUTPUT=/profiles/recording.prof /app work' $1)"));
  invocation.environment.clear();
  invocation.refuse_perf_events = true;
  check_silent_success(invocation);
  check_work(recording);
  CHECK(recording.info().clock == "timer");
}

}  // namespace
}  // namespace prof::test
