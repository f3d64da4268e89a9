#include "tests/page/large_profiles.h"

#include <random>
#include <string>

namespace prof::test {
namespace {

constexpr int64_t kSampleNs = 1'000'000;

// Function, and location, number N is names[N].
Profile profile_of_functions(const std::vector<std::string>& names, uint32_t modules, uint32_t threads) {
  Profile profile;
  profile.summary = {.command = {"large"}, .clock = "timer", .frequency_hz = 1000, .finished = true};
  profile.processes.push_back({.pid = 100, .path = "large", .arguments = {"large"}});
  for (uint32_t module = 0; module < modules; ++module) {
    profile.modules.push_back({.path = "lib" + std::to_string(module) + ".so"});
  }
  for (uint32_t id = 0; id < names.size(); ++id) {
    profile.functions.push_back({.name = names[id], .module = id % modules});
    profile.locations.push_back({id % modules, id, {{id, "large.cpp", id + 1}}});
  }
  for (uint32_t thread = 0; thread < threads; ++thread) {
    profile.threads.push_back({.process = 0, .tid = static_cast<int32_t>(100 + thread), .name = "worker"});
  }
  return profile;
}

StackId add_call(Profile& profile, StackId parent, LocationId location) {
  profile.stacks.push_back({parent, location});
  return static_cast<StackId>(profile.stacks.size() - 1);
}

void add_sample(Profile& profile, ThreadId thread, StackId stack, int64_t pause_ns = 0) {
  int64_t& now_ns = profile.threads[thread].end_ns;
  now_ns += pause_ns + kSampleNs;
  profile.samples.push_back({now_ns, kSampleNs, thread, stack});
  profile.summary.cpu_ns += kSampleNs;
  profile.summary.duration_ns = now_ns;
}

}  // namespace

Profile wide_profile() {
  constexpr uint32_t kFunctions = 20'000;
  constexpr uint32_t kStacks = 100'000;
  constexpr uint32_t kSamples = 1'000'000;
  constexpr uint32_t kThreads = 16;
  std::vector<std::string> names;
  names.reserve(kFunctions);
  for (uint32_t id = 0; id < kFunctions; ++id) {
    names.push_back("engine::Stage<std::vector<int>, " + std::to_string(id % 97) + ">::step_" +
                    std::to_string(id));
  }
  Profile profile = profile_of_functions(names, 12, kThreads);

  // Each stack leaves an earlier one some way above its leaf, and adds up to 15 frames of its own. The
  // first of those differs between any stacks that are near each other, so all are distinct.
  std::mt19937 random(1);
  std::vector<StackId> leaves = {add_call(profile, kNone, 0)};
  while (leaves.size() < kStacks) {
    StackId stack = leaves[random() % leaves.size()];
    for (uint32_t up = random() % 8; up > 0 && stack != 0; --up) stack = profile.stacks[stack].parent;
    stack = add_call(profile, stack, leaves.size() % kFunctions);
    for (uint32_t down = 2 + random() % 13; down > 0; --down) {
      stack = add_call(profile, stack, random() % kFunctions);
    }
    leaves.push_back(stack);
  }
  for (uint32_t sample = 0; sample < kSamples; ++sample) {
    const StackId stack = leaves[sample < kStacks ? sample : random() % (1 + random() % kStacks)];
    add_sample(profile, sample % kThreads, stack, static_cast<int64_t>(random() % 200'000));
  }
  return profile;
}

Profile deep_profile() {
  constexpr uint32_t kDepth = 100'000;
  Profile profile = profile_of_functions({"main", "ping", "pong", "bottom"}, 1, 1);
  StackId stack = add_call(profile, kNone, 0);
  for (uint32_t depth = 2; depth < kDepth; ++depth) stack = add_call(profile, stack, 1 + depth % 2);
  stack = add_call(profile, stack, 3);
  for (int sample = 0; sample < 40; ++sample) add_sample(profile, 0, sample < 30 ? stack : kDepth / 2);
  return profile;
}

}  // namespace prof::test
