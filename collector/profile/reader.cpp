#include "collector/profile/reader.h"

#include <fmt/format.h>

#include <future>
#include <memory>
#include <optional>

#include "collector/base/clock.h"
#include "collector/base/descriptor.h"
#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/base/terminal.h"
#include "collector/base/units.h"
#include "collector/profile/file/assembler.h"
#include "collector/profile/file/chunk_source.h"
#include "collector/profile/file/folds.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/file/locks.h"

namespace prof::inline profile {
namespace {

// Real profiles take 10 to 50 times their size in memory, and the most regular ones 200 times.
constexpr size_t kMemoryPerFileByte = 1024;
constexpr size_t kMemoryForAnyFile = size_t{64} << 20;

// A recording that has anything to tell writes it within this time.
constexpr int64_t kLongestFlushDelayNs = 2 * kSecondNs;

// A smaller chunk is decoded sooner than a thread starts.
constexpr size_t kChunkBytesWorthAThread = size_t{16} * 1024;
// Every visitor goes over a batch, so it should fit the first cache.
constexpr size_t kSamplesPerBatch = 512;

// Starts the work on the next chunk while the last, which was of this size, is used.
template <class Work>
auto work_ahead(size_t chunk_bytes, Work work) {
  return std::async(chunk_bytes >= kChunkBytesWorthAThread ? std::launch::async | std::launch::deferred
                                                           : std::launch::deferred,
                    work);
}

struct OpenFile {
  Descriptor descriptor;
  WriterState writer = WriterState::gone;
  FileStamp stamp;
};

struct ParsedFile {
  Profile profile;
  SampleRepair repair;
  std::optional<std::string> flaw;  // also the last of the profile's warnings
  size_t whole_bytes = 0;
};

OpenFile open_when_ready(const std::string& path, const ReadOptions& options) {
  OpenFile file{Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY))};
  if (!file.descriptor) throw system_error("cannot read " + path);
  file.writer = wait_for_writer(file.descriptor, options.patience, [&] {
    if (!options.quiet) print_notice(fmt::format("waiting for {} to be finished", path));
  });
  file.stamp = stamp_of(file.descriptor);
  return file;
}

MemoryBudget budget_for(const ChunkSource& chunks) {
  return MemoryBudget(kMemoryForAnyFile + kMemoryPerFileByte * chunks.size());
}

// The file of an idle service does not grow, though its recording goes on.
int64_t idle_time_ns(const FileStamp& stamp) {
  const int64_t until_ns = read_clock_ns(CLOCK_REALTIME) - kLongestFlushDelayNs;
  return std::min(until_ns - std::clamp<int64_t>(stamp.modified_unix_ns, 0, until_ns), schema::kLongestNs);
}

ParsedFile parse_file(const ChunkSource& chunks, const std::string& name, const OpenFile& file,
                      KeptSamples kept, Progress* progress) {
  MemoryBudget budget = budget_for(chunks);
  ProfileAssembler assembler(budget, kept);
  size_t whole_bytes = kFileHeaderBytes;
  std::optional<std::string> damage;
  try {
    size_t offset = whole_bytes;
    const auto take = [&] { return chunks.take_chunk(offset); };
    for (auto next = work_ahead(0, take); const std::optional<std::string> message = next.get();) {
      const size_t end = offset;
      next = work_ahead(end - whole_bytes, take);
      assembler.add(decode_chunk(*message, budget));
      whole_bytes = end;
      if (progress != nullptr) progress->update(whole_bytes, chunks.size());
    }
  } catch (const Error& error) {
    damage = fmt::format("is damaged: {}", error.what());
  }

  ParsedFile parsed{.whole_bytes = whole_bytes};
  try {
    parsed.profile = assembler.finish();
    parsed.repair = assembler.repair();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", name, error.what()));
  }
  Summary& summary = parsed.profile.summary;
  if (whole_bytes < chunks.size()) summary.finished = false;
  summary.growing = file.writer == WriterState::recording;
  if (summary.growing) summary.duration_ns += idle_time_ns(file.stamp);
  if (summary.growing && !damage) {
    parsed.flaw = fmt::format("{} is still growing: read the {} recorded so far", name,
                              format_duration(summary.duration_ns));
  } else if (!summary.finished) {
    const char* problem = file.writer == WriterState::gone
                              ? "is incomplete: it was cut, or its recording has not finished"
                              : "is still being written";
    parsed.flaw = fmt::format("{} {}; read its whole chunks ({} of {} bytes)", name, damage.value_or(problem),
                              whole_bytes, chunks.size());
  }
  if (parsed.flaw) summary.warnings.push_back(*parsed.flaw);
  return parsed;
}

ParsedFile parse_and_tell(const ChunkSource& chunks, const std::string& path, const OpenFile& file,
                          KeptSamples kept, const ReadOptions& options) {
  std::optional<Progress> progress;
  if (!options.quiet) progress.emplace("reading " + path);
  ParsedFile parsed = parse_file(chunks, path, file, kept, progress ? &*progress : nullptr);
  progress.reset();
  if (parsed.flaw && !options.quiet && !options.shows_warnings) print_notice(*parsed.flaw);
  return parsed;
}

// Reads the samples of the chunks that have been parsed once.
struct SampleReader {
  std::shared_ptr<const ChunkSource> chunks;
  std::string path;
  SampleRepair repair;
  size_t whole_bytes = 0;

  void operator()(const std::function<void(std::span<Sample>)>& visit) const {
    MemoryBudget budget = budget_for(*chunks);
    std::vector<Sample> samples;
    std::vector<Sample> coming;
    size_t offset = kFileHeaderBytes;
    const auto take = [&] {
      if (offset >= whole_bytes) return false;
      try {
        const std::optional<std::string> message = chunks->take_chunk(offset);
        if (!message) throw Error("it is shorter");
        decode_samples(*message, coming, budget);
      } catch (const Error& error) {
        throw Error(fmt::format("{} changed while it was read: {}", path, error.what()));
      }
      return true;
    };
    size_t start = offset;
    for (auto next = work_ahead(0, take); next.get();) {
      samples.swap(coming);
      const size_t chunk_bytes = offset - std::exchange(start, offset);
      next = work_ahead(chunk_bytes, take);
      for (size_t first = 0; first < samples.size(); first += kSamplesPerBatch) {
        const auto batch = repair.apply(
            std::span(samples).subspan(first, std::min(kSamplesPerBatch, samples.size() - first)));
        if (!batch) throw Error(path + " changed while it was read");
        visit(*batch);
      }
    }
  }
};

}  // namespace

ProfileFile read_profile_file(const std::string& path, const ReadOptions& options) {
  const OpenFile file = open_when_ready(path, options);
  std::string bytes = read_profile_bytes(file.descriptor, path);
  ParsedFile parsed = parse_and_tell(ChunkSource(bytes, path), path, file, KeptSamples::all, options);
  return {std::move(parsed.profile), path, file.stamp, std::move(bytes), parsed.whole_bytes};
}

Profile read_profile(const std::string& path, const ReadOptions& options) {
  OpenFile file = open_when_ready(path, options);
  const ChunkSource chunks(std::move(file.descriptor), path);
  Profile profile = parse_and_tell(chunks, path, file, KeptSamples::all, options).profile;
  name_folded_frames(profile);
  return profile;
}

StreamedProfile stream_profile(const std::string& path, const ReadOptions& options) {
  OpenFile file = open_when_ready(path, options);
  const auto chunks = std::make_shared<const ChunkSource>(std::move(file.descriptor), path);
  ParsedFile parsed = parse_and_tell(*chunks, path, file, KeptSamples::totals, options);
  name_folded_frames(parsed.profile);
  return {std::move(parsed.profile),
          SampleReader{chunks, path, std::move(parsed.repair), parsed.whole_bytes}};
}

Profile parse_profile(std::string_view bytes, const std::string& name) {
  Profile profile =
      parse_file(ChunkSource(std::string(bytes), name), name, {}, KeptSamples::all, nullptr).profile;
  name_folded_frames(profile);
  return profile;
}

}  // namespace prof::inline profile
