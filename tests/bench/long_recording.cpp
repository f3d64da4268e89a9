// Writes what a recording of many busy threads would, with the stacks of a real one, drawn at random.
// usage: long_recording SEED.prof OUT.prof THREADS SECONDS
#include <fmt/format.h>

#include <random>

#include "collector/base/clock.h"
#include "collector/profile/reader.h"
#include "collector/profile/writer.h"

namespace prof {
namespace {

constexpr int kRateHz = 997;
constexpr int kSamplesPerDrain = 20;
constexpr uint32_t kLabelSets = 100;

void write_tables(const Profile& seed, uint32_t threads, int64_t duration_ns, ProfileWriter& writer) {
  Profile tables = seed;
  tables.processes = {{1000, kNone, "/usr/bin/service", {"service"}, 0, duration_ns}};
  tables.threads.clear();
  for (uint32_t id = 0; id < threads; ++id)
    tables.threads.push_back(
        {0, static_cast<int32_t>(1000 + id), fmt::format("worker-{}", id), 0, duration_ns});
  tables.label_sets.clear();
  for (uint32_t id = 0; id < kLabelSets; ++id) tables.label_sets.push_back({{"tenant", std::to_string(id)}});
  const auto put_all = [&](uint32_t, const auto& table) {
    for (uint32_t id = 0; id < table.size(); ++id) writer.put(id, table[id]);
  };
  for_each_table(put_all, tables);
  for (const StackNode& node : seed.stacks) writer.append(node);
}

int write_long_recording(const Profile& seed, const char* path, uint32_t threads, int64_t seconds) {
  ProfileWriter writer(Descriptor(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644)));
  write_tables(seed, threads, seconds * kSecondNs, writer);
  Summary summary{.command = {"service"},
                  .clock = "perf+timer",
                  .frequency_hz = kRateHz,
                  .start_unix_ns = seed.summary.start_unix_ns};
  std::mt19937_64 random(seed.samples.size());
  for (int64_t second = 0; second < seconds; ++second) {
    for (int drain = 0; drain < kRateHz; drain += kSamplesPerDrain) {
      for (ThreadId thread = 0; thread < threads; ++thread) {
        for (int tick = drain; tick < std::min(drain + kSamplesPerDrain, kRateHz); ++tick) {
          Sample sample = seed.samples[random() % seed.samples.size()];
          const auto jitter_ns = static_cast<int64_t>(random() % 10'000);
          sample.time_ns = second * kSecondNs + (tick + 1) * kSecondNs / kRateHz - jitter_ns;
          sample.value = kSecondNs / kRateHz - jitter_ns;
          sample.thread = thread;
          sample.labels = thread % kLabelSets;
          summary.cpu_ns += sample.value;
          writer.append(sample);
        }
      }
    }
    summary.duration_ns += kSecondNs;
    writer.set_summary(summary);
    writer.flush();
  }
  writer.finish();
  return writer.error() ? 1 : 0;
}

}  // namespace
}  // namespace prof

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const prof::Profile seed = prof::read_profile(argv[1]);
  if (seed.samples.empty()) return 1;
  return prof::write_long_recording(seed, argv[2], std::stoi(argv[3]), std::stoi(argv[4]));
}
