// Drains on several threads. tests/threads runs these under ThreadSanitizer too.
#include <ucontext.h>

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "collector/base/process_watch.h"
#include "tests/capture/mock_program.h"
#include "tests/recording/live_session.h"
#include "tests/support/skip.h"
#include "tests/unwinding/cpu.h"

namespace prof::test {
namespace {

// This process's own stack under a chain of calls, as the handler would send it.
struct StagedStack {
  std::string path;  // 'a' or 'b' for each call, from the root
  ucontext_t context{};
  uint64_t top = 0;
  std::string bytes;  // up to the top
};

[[gnu::noinline, gnu::no_sanitize_address]] void copy_own_stack(StagedStack& stack) {
  getcontext(&stack.context);
  const uint64_t start = registers_of(stack.context).sp() / shared::kBlockBytes * shared::kBlockBytes;
  stack.bytes.resize(stack.top - start);
  for (size_t i = 0; i < stack.bytes.size(); ++i) stack.bytes[i] = reinterpret_cast<volatile char*>(start)[i];
}

void staged_b(StagedStack& stack, size_t depth);

[[gnu::noinline]] void staged_a(StagedStack& stack, size_t depth) {
  depth == stack.path.size() ? copy_own_stack(stack)
                             : (stack.path[depth] == 'a' ? staged_a : staged_b)(stack, depth + 1);
  stack.path[depth - 1] = 'a';  // so that this is no tail call, and the two functions differ
}

[[gnu::noinline]] void staged_b(StagedStack& stack, size_t depth) {
  depth == stack.path.size() ? copy_own_stack(stack)
                             : (stack.path[depth] == 'a' ? staged_a : staged_b)(stack, depth + 1);
  stack.path[depth - 1] = 'b';
}

std::vector<StagedStack> stage_stacks(size_t count) {
  std::vector<StagedStack> stacks(count);
  std::thread([&] {
    constexpr uint64_t kCallersBytes = 2048;
    const uint64_t top = reinterpret_cast<uint64_t>(__builtin_frame_address(0)) + kCallersBytes;
    std::minstd_rand random(1);  // small, since it lies in every copy
    for (StagedStack& stack : stacks) {
      stack.top = top / shared::kBlockBytes * shared::kBlockBytes;
      stack.path = "a";
      for (size_t depth = random() % 12; depth != 0; --depth) stack.path += "ab"[random() / 256 % 2];
      staged_a(stack, 1);
    }
  }).join();
  return stacks;
}

void write_staged_sample(MockThread& thread, const StagedStack& stack, int64_t weight_ns) {
  const uint64_t start = stack.top - stack.bytes.size();
  shared::SampleRecord record{.time_ns = monotonic_now_ns(),
                              .cpu_ns = thread.cpu_ns + weight_ns,
                              .previous_cpu_ns = thread.cpu_ns,
                              .image_start = start,
                              .outline_from = stack.top,
                              .block_count = static_cast<uint32_t>(stack.bytes.size() / shared::kBlockBytes),
                              .label_count = 1};
  std::ranges::copy(registers_of(stack.context).values, record.registers);
  thread.cpu_ns = record.cpu_ns;
  shared::Label label{"path"};
  stack.path.copy(label.value, stack.path.size());
  std::string bytes = bytes_of(record) + bytes_of(label);
  for (size_t offset = stack.bytes.size(); offset != 0;) {
    offset -= shared::kBlockBytes;
    bytes += bytes_of(start + offset) + stack.bytes.substr(offset, shared::kBlockBytes);
  }
  MockThread::write(thread.samples, shared::RecordType::sample, bytes);
}

// The mock reports no module, so the first samples have to wait for a reading of the maps.
Profile record_staged(const std::vector<StagedStack>& stacks, uint32_t drain_threads) {
  constexpr size_t kProgramThreads = 12;
  const TempFolder folder;
  recording::Destination destination(folder / "out.prof");
  capture::Listener listener;
  MockProgram program(listener.session());
  recording::Session session(std::move(listener), {.task_clock = false, .drain_threads = drain_threads},
                             destination, {getpid(), "app"});
  std::vector<MockThread> threads{program.start("app")};
  while (threads.size() < kProgramThreads) threads.push_back(program.start_thread());
  for (const MockThread& thread : threads) thread.slot->stack_top = stacks[0].top;
  program.say_hello();
  for (size_t index = 0; index < stacks.size(); ++index) {
    write_staged_sample(threads[index % kProgramThreads], stacks[index],
                        static_cast<int64_t>(index + 1) * 1000);
    if ((index + 1) % (2 * kProgramThreads) == 0) session.drain();
  }
  for (const MockThread& thread : threads) thread.end();
  REQUIRE_FALSE(session.finish([] { return false; }));
  return read_profile(folder / "out.prof");
}

struct PlainSample {
  ThreadId thread;
  LabelSet labels;
  std::string path;  // by the names of its frames
  std::vector<uint64_t> addresses;
  bool operator==(const PlainSample&) const = default;
};

std::map<int64_t, PlainSample> samples_by_weight(const Profile& profile) {
  std::map<int64_t, PlainSample> samples;
  for (const Sample& sample : profile.samples) {
    PlainSample& plain = samples[sample.value] = {sample.thread, profile.label_sets.at(sample.labels)};
    for (StackId stack = sample.stack; stack != kNone; stack = profile.stacks[stack].parent) {
      const Location& location = profile.locations[profile.stacks[stack].location];
      const std::string& name = profile.functions[location.frames[0].function].name;
      if (name.ends_with("staged_a") || name.ends_with("staged_b")) plain.path.insert(0, 1, name.back());
      plain.addresses.push_back(location.address);
    }
  }
  return samples;
}

TEST_CASE("several threads of the collector give the samples that one does") {
  const std::vector<StagedStack> stacks = stage_stacks(960);
  const Profile alone = record_staged(stacks, 1);
  CHECK_FALSE(alone.summary.counters.contains(recording::kSharedCounter));
  CHECK(alone.summary.truncated.empty());
  const auto expected = samples_by_weight(alone);
  REQUIRE(expected.size() == stacks.size());
  CHECK(std::ranges::equal(expected, stacks, [](const auto& entry, const StagedStack& stack) {
    return entry.second.path == stack.path && entry.second.labels == LabelSet{{"path", stack.path}};
  }));

  // The first thread may be through with every round before another has woken.
  CHECK(eventually([&] {
    const Profile shared = record_staged(stacks, 4);
    CHECK(shared.samples.size() == stacks.size());
    CHECK(shared.stacks.size() == alone.stacks.size());
    CHECK((samples_by_weight(shared) == expected));
    return shared.summary.counters.contains(recording::kSharedCounter);
  }));
}

Profile record_on_four_threads(const Invocation& invocation) {
  LiveSession live({.drain_threads = 4}, invocation);
  for (const ProcessWatch watch(live.program().pid()); !watch.ended(); live.session().drain())
    live.session().wait(-1);
  Profile profile = live.finish();
  const Outcome outcome = live.program().wait();
  CAPTURE(outcome);
  CHECK(outcome.status == 0);
  return profile;
}

bool has_function(const Profile& profile, const std::string& part) {
  return std::ranges::any_of(profile.functions, [&](const Function& function) {
    return function.name.find(part) != std::string::npos;
  });
}

TEST_CASE("several threads of the collector unwind deep stacks while processes come and go") {
  const Profile profile = record_on_four_threads(
      {.arguments = {"sh", "-c", R"("$0" 300 0 500 4 & for i in 1 2 3 4; do "$0" 20 50 80 3; done; wait)",
                     workload_path("changing_stacks")}});
  CHECK(has_function(profile, "level7"));
}

TEST_CASE("several threads of the collector unwind one process's generated code") {
  if (skipped_without({"node"})) return;
  const std::string script = R"(
    const work = 'const f = n => n < 2 ? n : f(n - 1) + f(n - 2); for (let i = 0; i < 150; i++) f(26)';
    for (let i = 0; i < 4; i++) new (require('worker_threads').Worker)(work, {eval: true});)";
  const Profile profile = record_on_four_threads({.arguments = {"node", "-e", script}});
  CHECK(std::ranges::count(profile.modules, ModuleKind::jit, &Module::kind) != 0);
}

}  // namespace
}  // namespace prof::test
