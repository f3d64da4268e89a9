#include "collector/analysis/growth.h"

#include <catch2/catch.hpp>
#include <functional>
#include <random>

#include "tests/profile/profile_builder.h"

namespace prof {

using namespace analysis;

namespace {

constexpr int64_t kServiceNs = 100'000'000'000;
constexpr uint32_t kUsualInterval = 1U << 19U;

// Times are fractions of its life. Sampled blocks come at random, as they do in a steady stream of
// allocations. The random numbers are the same everywhere.
class Service {
 public:
  explicit Service(uint32_t seed, uint32_t interval = kUsualInterval) : random_(seed), interval_(interval) {}

  double chance() { return (static_cast<double>(random_()) + 0.5) / 0x1p32; }

  void block(const std::string& stack, double from, double until, uint64_t size = 1000) {
    if (!stacks_.contains(stack))
      stacks_[stack] = builder_.blocks(stack + " 0", size, interval_).build().heap.back().stack;
    const auto change = [&](double time, int32_t live) {
      if (time < 1) {
        changes_.push_back({static_cast<int64_t>(time * kServiceNs), size, 0, stacks_[stack], kNone,
                            interval_, live > 0 ? 1U : 0U, live});
      }
    };
    change(from, 1);
    change(until, -1);
  }

  // About `count` blocks in the whole time. `freed` gives a block's end from its start.
  void stream(const std::string& stack, double count, const std::function<double(double)>& freed,
              double from = 0, double until = 1) {
    for (double time = from; (time -= std::log(chance()) / count) < until;) block(stack, time, freed(time));
  }
  void leak(const std::string& stack, double count, double from = 0, double until = 1) {
    stream(
        stack, count, [](double) { return 1.0; }, from, until);
  }
  void churn(const std::string& stack, double count, double life) {
    stream(stack, count, [&](double time) { return time - life * std::log(chance()); });
  }
  void sawtooth(const std::string& stack, double count, double period) {
    stream(stack, count, [&](double time) { return (std::floor(time / period) + 1) * period; });
  }

  // Bytes a second, by the names of the path.
  std::map<std::string, Estimate> growth(const Selection& selection = {"live"},
                                         Ending ending = Ending::none) const {
    Profile profile = builder_.build();
    profile.heap = changes_;
    order_by_time(profile);
    profile.summary.duration_ns = profile.processes[0].end_ns = kServiceNs;
    profile.processes[0].ending = ending;
    std::map<std::string, Estimate> found;
    for (const GrowingPath& path : find_growth(profile, selection, FunctionIndex(profile, false), {}).paths) {
      std::string names;
      for (const SourceFrame* frame : path.frames)
        names += (names.empty() ? "" : "<") + profile.functions[frame->function].name;
      found[names] = path.bytes_per_second;
    }
    return found;
  }

 private:
  std::mt19937 random_;
  uint32_t interval_;
  ProfileBuilder builder_;
  std::map<std::string, StackId> stacks_;
  std::vector<HeapChange> changes_;
};

constexpr int kServices = 20;

int times_growing(uint32_t interval, const std::function<void(Service&)>& run) {
  int times = 0;
  for (int seed = 0; seed < kServices; ++seed) {
    Service service(seed, interval);
    run(service);
    times += service.growth().empty() ? 0 : 1;
  }
  return times;
}

}  // namespace

TEST_CASE("what levels off, repeats or wanders is not growing") {
  const std::map<std::string, std::function<void(Service&)>> shapes = {
      {"a cache that is full early", [](Service& s) { s.leak("f", 1000, 0, 0.2); }},
      {"a cache that is full late", [](Service& s) { s.leak("f", 400, 0, 0.65); }},
      {"a cache that fills ever slower",
       [](Service& s) {
         for (int key = 0; key < 300; ++key) s.block("f", -0.2 * std::log(s.chance()), 1);
       }},
      {"a cache that evicts",
       [](Service& s) { s.stream("f", 1000, [](double time) { return time + 0.2; }); }},
      {"one late step", [](Service& s) { s.leak("f", 10000, 0.75, 0.77); }},
      {"a fine sawtooth", [](Service& s) { s.sawtooth("f", 1000, 0.01 + 0.1 * s.chance()); }},
      {"a coarse sawtooth", [](Service& s) { s.sawtooth("f", 500, 0.1 + 0.5 * s.chance()); }},
      {"quick churn", [](Service& s) { s.churn("f", 1000, 0.01); }},
      {"slow churn", [](Service& s) { s.churn("f", 500, 0.1); }}};
  for (const auto& [name, run] : shapes) {
    for (const uint32_t interval : {kUsualInterval, 1U}) {
      INFO(name << " at " << interval);
      CHECK(times_growing(interval, run) == 0);
    }
  }
}

TEST_CASE("a steady leak is growing, whatever else its path does") {
  const std::map<std::string, std::function<void(Service&)>> shapes = {
      {"alone", [](Service& s) { s.leak("f", 60); }},
      {"from the middle on", [](Service& s) { s.leak("f", 150, 0.5); }},
      {"among temporaries", [](Service& s) { s.leak("f", 200), s.churn("f", 1000, 0.0005); }},
      {"after a cache has filled", [](Service& s) { s.leak("f", 100), s.leak("f", 3000, 0, 0.1); }}};
  for (const auto& [name, run] : shapes) {
    for (const uint32_t interval : {kUsualInterval, 1U}) {
      INFO(name << " at " << interval);
      CHECK(times_growing(interval, run) >= kServices - 2);
    }
  }
}

TEST_CASE("a slow leak is found beside heavy churn, at its rate") {
  Service service(1);
  service.churn("main;serve;buffer", 5000, 0.02);
  service.sawtooth("main;serve;batch", 2000, 0.07);
  service.leak("main;warm_up", 5000, 0, 0.1);
  service.leak("_start;__libc_start_main;main;serve;remember;std::vector<int>::push_back", 100);
  const auto growth = service.growth();
  REQUIRE(growth.size() == 1);
  const auto& [path, rate] = *growth.begin();
  CHECK(path == "remember<serve<main");
  CHECK(rate.value == Approx(kUsualInterval).margin(3 * rate.standard_error()));
  CHECK(rate.standard_error() == Approx(0.15 * kUsualInterval).epsilon(0.3));

  const auto early = service.growth({.metric = "live", .to_ns = kServiceNs / 10});
  CHECK(early.contains("warm_up<main"));
  CHECK(service.growth({.metric = "live", .functions = {"buffer"}}).empty());
}

TEST_CASE("a leak that is spread over many callers is found under what they call") {
  Service service(2);
  for (int caller = 0; caller < 50; ++caller)
    service.leak("main;handle" + std::to_string(caller) + ";note", 3);
  const auto growth = service.growth();
  CHECK(growth.size() == 1);
  CHECK(growth.contains("note"));
}

TEST_CASE("one block that is reallocated ever larger is growing") {
  Service service(3);
  for (int step = 1; step < 40; ++step)
    service.block("main;append", step / 40.0 + 1e-4, (step + 1) / 40.0, uint64_t{10'000'000} * step);
  CHECK(service.growth().at("append<main").value == Approx(4e6).epsilon(0.1));
}

TEST_CASE("a clean-up before the exit does not hide growth") {
  Service service(4);
  service.stream(
      "main;remember", 200, [&](double) { return 0.95 + 0.04 * service.chance(); }, 0, 0.95);
  CHECK(service.growth({"live"}, Ending::exited).contains("remember<main"));
  CHECK(service.growth({"live"}, Ending::none).empty());
}

}  // namespace prof
