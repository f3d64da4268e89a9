#include "collector/capture/capture.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <catch2/catch.hpp>
#include <random>

#include "collector/base/clock.h"
#include "collector/base/overloaded.h"
#include "tests/capture/mock_program.h"
#include "tests/support/files.h"
#include "tests/support/skip.h"

namespace prof::test {

using namespace capture;

namespace {

using shared::RecordType;
using Lines = std::vector<std::string>;

// A Capture, and a line for each thing that it reports.
class Rig {
 public:
  const shared::Session& session() const { return capture.session(); }
  Lines drain() {
    Lines lines = describe(capture.begin_drain());
    for (Round round; !(round = capture.next_round()).readers.empty();) {
      for (SampleReader& reader : round.readers) {
        while (const CapturedSample* sample = reader.next()) {
          weight_ns += sample->weight.ns;
          lines.emplace_back("sample");
        }
      }
    }
    for (const std::string& line : describe(capture.end_drain())) lines.push_back(line);
    return lines;
  }
  Lines finish() {
    capture.prepare_last_drain();
    return drain();
  }
  Summary summary() {
    Summary summary;
    capture.add_to(summary);
    return summary;
  }

  Lines describe(const Events& events) {
    const Overloaded line_for{
        [](const ProcessStarted& started) {
          return (started.forked_from != kNone ? "fork " : "start ") + started.process.path;
        },
        [](const ProcessRevised& revised) { return "retitle " + revised.process.title; },
        [](const ProcessEnded& ended) { return "end " + ended.process.path; },
        [&](const ThreadStarted& started) {
          start_up_cpu_ns = started.start_up_cpu_ns;
          return "thread";
        },
        [](const ThreadRenamed& renamed) { return "rename " + renamed.thread.name; },
        [&](const ThreadEnded& ended) {
          weight_ns += ended.last_weight_ns;
          return "thread end";
        },
        [](const MemoryRead&) { return "memory"; },
        [](const ModuleFileSent&) { return "file"; },
        [](const ModuleLoaded& module) { return "load " + module.path; },
        [](const ModuleUnloaded&) { return "unload"; },
        [](const SpanEdge&) { return "span"; },
        [](const FramesRegistered&) { return "frames"; },
    };
    Lines lines;
    for (const Event& event : events)
      std::visit([&](const auto& what) { lines.emplace_back(line_for(what)); }, event.what);
    return lines;
  }

  Capture capture{Listener(), SamplingRate::on_this_machine(997), false, {}};
  int64_t start_up_cpu_ns = 0;
  int64_t weight_ns = 0;
};

// Runs the function in a child, and returns the pid that the child had.
template <class Function>
pid_t run_in_child(Function function) {
  const pid_t pid = fork();
  if (pid == 0) {
    function();
    _exit(0);
  }
  int status = -1;
  waitpid(pid, &status, 0);
  REQUIRE(status == 0);
  return pid;
}

TEST_CASE("the events of all threads come in time order, after their files and before the samples") {
  Rig rig;
  MockProgram program(rig.session());
  MockThread first = program.start("app");
  MockThread second = program.start_thread();
  first.sample(monotonic_now_ns());
  second.event(RecordType::module_unload, shared::ModuleUnloadRecord{{}, monotonic_now_ns(), 1, 2});
  first.event(RecordType::module_load, shared::ModuleLoadRecord{{}, monotonic_now_ns(), 1, 2}, "b.so");
  program.say_hello();
  program.send_file(STDERR_FILENO);
  CHECK(rig.drain() == Lines{"file", "start app", "thread", "thread", "unload", "load b.so", "sample"});
}

TEST_CASE("events can be read again while a sample is held, and no sample is lost or given twice") {
  Rig rig;
  MockProgram program(rig.session());
  MockThread thread = program.start("app");
  thread.sample(monotonic_now_ns(), "", {{"key", "first"}});
  thread.sample(monotonic_now_ns(), "", {{"key", "second"}});
  program.say_hello();
  rig.capture.begin_drain();
  SampleReader& reader = rig.capture.next_round().readers.front();
  const CapturedSample* sample = reader.next();
  REQUIRE(sample != nullptr);
  const uint64_t tail = thread.slot->samples.tail;

  thread.event(RecordType::module_unload, shared::ModuleUnloadRecord{{}, monotonic_now_ns(), 1, 2});
  thread.sample(monotonic_now_ns());
  program.start_thread().event(RecordType::module_load,
                               shared::ModuleLoadRecord{{}, monotonic_now_ns(), 1, 2}, "b.so");
  CHECK(rig.describe(rig.capture.read_new_events(sample->thread->process)) ==
        Lines{"unload", "thread", "load b.so"});
  CHECK(thread.slot->samples.tail == tail);
  CHECK(parse_labels(sample->labels) == LabelSet{{"key", "first"}});
  CHECK(parse_labels(reader.next()->labels) == LabelSet{{"key", "second"}});
  CHECK(reader.next() == nullptr);
  CHECK(rig.capture.next_round().readers.empty());
  rig.capture.end_drain();
  CHECK(rig.drain() == Lines{"sample"});
}

TEST_CASE("a hello without the secret, or of another version, is counted and brings nothing in") {
  Rig rig;
  MockProgram program(rig.session());
  program.start("app");
  const bool wrong_secret = GENERATE(true, false);
  if (wrong_secret) program.message.secret[1] ^= 1;
  if (!wrong_secret) ++program.message.version;
  program.say_hello();
  program.send_file(STDERR_FILENO);
  CHECK(rig.drain().empty());
  CHECK_FALSE(rig.capture.has_processes());
  const char* counter = wrong_secret ? "connections refused" : "processes with another version of libprof.so";
  CHECK(rig.summary().counters == std::map<std::string, uint64_t>{{counter, 2}});
}

TEST_CASE("another user joins only with the secret, as after dropping privileges") {
  if (geteuid() != 0) return skip_for_machine("only root can become another user");
  Rig rig;
  const bool knows_secret = GENERATE(true, false);
  run_in_child([&] {
    if (setuid(65534) != 0) _exit(1);
    MockProgram program(rig.session());
    program.start("app");
    if (!knows_secret) program.message.secret[0] = program.message.secret[1] = 0;
    program.say_hello();
  });
  CHECK(rig.drain() == (knows_secret ? Lines{"start app", "thread"} : Lines{}));
}

TEST_CASE("a region that could shrink, or is not as large as it says, is refused") {
  Rig rig;
  MockProgram unsealed(rig.session(), F_SEAL_GROW);
  unsealed.start("unsealed");
  unsealed.say_hello();
  MockProgram program(rig.session());
  program.start("app");
  const std::vector<shared::RegionGeometry> geometries{{256, 4096, 16384}, {0, 4096, 16384},
                                                       {65, 4096, 16384},  {64, 0, 16384},
                                                       {64, 4096, 12288},  {1U << 31, 4096, 4096}};
  for (const shared::RegionGeometry& geometry : geometries) {
    program.message.geometry = geometry;
    program.say_hello();
  }
  CHECK(rig.drain().empty());
  CHECK(rig.summary().counters.at("processes whose shared memory could not be used") == 7);
}

TEST_CASE("silent connections neither hold up a process nor pile up") {
  Rig rig;
  const size_t open_before = names_in("/proc/self/fd").size();
  std::vector<Descriptor> silent;
  while (silent.size() < 400) {
    silent.push_back(connect_to(rig.session()));
    rig.drain();
  }
  CHECK(names_in("/proc/self/fd").size() - open_before - silent.size() <= 256);
  MockProgram program(rig.session());
  program.start("app");
  program.say_hello();
  CHECK(rig.drain() == Lines{"start app", "thread"});
}

TEST_CASE("a message that comes after its connection was accepted wakes the collector") {
  capture::Listener listener;
  pollfd wake{listener.connections().get(), POLLIN, 0};
  const Descriptor connection = connect_to(listener.session());
  listener.receive();
  CHECK(poll(&wake, 1, 0) == 0);
  REQUIRE(send(connection.get(), "x", 1, 0) == 1);
  CHECK(poll(&wake, 1, 0) == 1);
  listener.receive();
  CHECK(poll(&wake, 1, 0) == 0);
}

TEST_CASE("slots are used again, by many more threads than there are slots") {
  Rig rig;
  MockProgram program(rig.session());
  program.start("app");
  program.say_hello();
  rig.drain();
  for (int round = 0; round < 5; ++round) {
    for (int i = 0; i < 100; ++i) {
      MockThread thread = program.start_thread();
      thread.sample(monotonic_now_ns());
      thread.slot->lost_samples = 2;
      thread.end();
    }
    const Lines lines = rig.drain();
    REQUIRE(std::count(lines.begin(), lines.end(), "sample") == 100);
    REQUIRE(program.header().used[0] == 1);
    REQUIRE(program.header().used[1] == 0);
  }
  CHECK(rig.summary().lost.at("ring full") == 1000);
}

TEST_CASE("a fork that dies without a word is read to its end, and its slot freed") {
  Rig rig;
  MockProgram program(rig.session());
  program.start("app");
  program.say_hello();
  rig.drain();
  run_in_child([&] {
    MockThread thread = program.start_thread(1);
    thread.event(
        RecordType::process_start,
        shared::ProcessStartRecord{.time_ns = monotonic_now_ns(), .parent_pid = getppid(), .forked = 1});
    thread.sample(monotonic_now_ns());
  });
  CHECK(rig.drain() == Lines{"fork app", "thread", "sample"});
  CHECK(rig.drain() == Lines{"thread end", "end app"});
  CHECK(program.header().used[0] == 1);
}

TEST_CASE("a recording lasts while any process maps a region") {
  Rig rig;
  MockProgram program(rig.session());
  run_in_child([&] {
    program.start("parent");
    program.say_hello();
  });
  rig.drain();
  REQUIRE(rig.drain() == Lines{"thread end", "end parent"});
  CHECK(rig.capture.possible_fork_parents().empty());
  ++program.header().forks;
  CHECK(rig.capture.possible_fork_parents() == std::unordered_set<ProcessId>{0});
  CHECK(rig.capture.has_processes());
  program.abandon();
  CHECK_FALSE(rig.capture.has_processes());
}

TEST_CASE("a new image ends the old one, and its start-up is only what came after the exec") {
  Rig rig;
  MockProgram before(rig.session());
  before.start("sh").event(RecordType::exec, shared::ExecRecord{{}, monotonic_now_ns(), 9000, 7000, getpid()},
                           "app");
  before.say_hello();
  MockProgram after(rig.session());
  after.start("app", 7500);
  after.say_hello();
  CHECK(rig.drain() == Lines{"start sh", "thread", "start app", "thread"});
  CHECK(rig.drain() == Lines{"thread end", "end sh"});
  CHECK(rig.start_up_cpu_ns == 500);
  CHECK(rig.summary().unprofiled.empty());
}

TEST_CASE("a program that has joined and ended since the last drain is not taken for unprofiled") {
  Rig rig;
  MockProgram child(rig.session());
  child.start("app");
  MockProgram parent(rig.session());
  MockThread thread = parent.start("sh");
  parent.say_hello();
  rig.drain();
  const pid_t pid = run_in_child([&] { child.say_hello(); });
  thread.event(RecordType::exec, shared::ExecRecord{{}, monotonic_now_ns(), 0, 0, pid}, "app");
  rig.capture.read_new_events(*rig.capture.processes().at(0));
  CHECK(std::ranges::count(rig.summary().unprofiled, "app", &Unprofiled::path) == 0);
}

TEST_CASE("after a block that lies outside the stack, no sample of that thread is believed") {
  Rig rig;
  MockProgram program(rig.session());
  MockThread damaged = program.start("app");
  damaged.sample(monotonic_now_ns(), stack_block(MockThread::kStackTop, 1));
  damaged.sample(monotonic_now_ns(), stack_block(MockThread::kStackTop - 512, 1));
  program.start_thread().sample(monotonic_now_ns(), stack_block(MockThread::kStackTop - 512, 1));
  program.say_hello();
  CHECK(rig.drain() == Lines{"start app", "thread", "thread", "sample"});
  CHECK(rig.summary().counters.at("threads whose ring was damaged") == 1);
}

TEST_CASE("whatever is written over a region, every process and thread that starts also ends") {
  std::mt19937_64 random(5);
  for (int round = 0; round < 200; ++round) {
    Rig rig;
    MockProgram program(rig.session());
    std::vector<MockThread> threads{program.start("app"), program.start_thread(1), program.start_thread(1)};
    for (MockThread& thread : threads)
      thread.sample(monotonic_now_ns(), stack_block(MockThread::kStackTop - 512, 1));
    program.say_hello();
    std::map<std::string, int> counts;
    for (int drain = 0; drain < 4; ++drain) {
      for (int i = 0; i < 12; ++i) {
        const auto slot = static_cast<uint32_t>(random() % 4);
        // Not the word that holds the pid, nor the events, which may hold one: other processes are left
        // alone.
        uint64_t* words = random() % 2 == 0
                              ? reinterpret_cast<uint64_t*>(shared::slots_of(&program.header()) + slot)
                              : reinterpret_cast<uint64_t*>(program.rings(slot) + 4096);
        if (const uint64_t index = random() % 32; index != 1) words[index] = random() >> random() % 64;
      }
      program.header().used[random() % 2] ^= uint64_t{1} << random() % 4;
      for (const std::string& line : drain < 3 ? rig.drain() : rig.finish()) {
        ++counts[line.starts_with("thread") ? line : line.substr(0, line.find(' '))];
      }
    }
    REQUIRE(counts["start"] + counts["fork"] == counts["end"]);
    REQUIRE(counts["thread"] == counts["thread end"]);
  }
}

TEST_CASE("a short thread that a tick meets stands for those that none met, and for no more") {
  const int missed = GENERATE(0, 1, 20);
  Rig rig;
  MockProgram program(rig.session());
  program.start("/bin/app");
  program.say_hello();
  for (int i = 0; i <= missed; ++i) {
    MockThread thread = program.start_thread();
    if (i == missed) thread.sample(monotonic_now_ns());
    thread.cpu_ns = kMillisecondNs;
    thread.end();
    rig.drain();
  }
  const int64_t used_ns = (missed + 1) * kMillisecondNs;
  CHECK(rig.weight_ns == std::min(used_ns, SamplingRate::on_this_machine(997).timer_step_ns()));
  const std::vector<Unsampled> gaps = rig.capture.reconciler().unsampled().entries();
  CHECK((gaps.empty() ? 0 : gaps.front().cpu_ns) == used_ns - rig.weight_ns);
}

}  // namespace
}  // namespace prof::test
