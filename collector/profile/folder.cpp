#include "collector/profile/folder.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/base/proc.h"
#include "collector/base/terminal.h"
#include "collector/base/units.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/file/locks.h"
#include "collector/profile/file/schema.h"
#include "collector/profile/file_names.h"

namespace prof::inline profile {
namespace {

// Names are dated to the millisecond, and some file systems date files to two seconds.
constexpr int64_t kNameSlackNs = 100 * kMillisecondNs;
constexpr int64_t kFileDateSlackNs = 3 * kSecondNs;

struct FolderEntry {
  std::string path;
  std::string recording;              // the same for all its segments
  int64_t start_unix_ns = 0;          // by its name
  int64_t latest_end_ns = INT64_MAX;  // as far as it is known without reading
};

std::optional<FolderEntry> entry_of(const std::filesystem::path& path) {
  const std::optional<DatedName> name = parse_dated_name(path.filename().native());
  if (!name) return std::nullopt;
  return FolderEntry{path, profile_name(name->program, name->pid), name->unix_ns};
}

std::error_code for_each_entry(const std::string& folder, const auto& visit) {
  std::error_code failure;
  for (std::filesystem::directory_iterator next(folder, failure), end; !failure && next != end;
       next.increment(failure))
    visit(*next);
  return failure;
}

// Oldest first.
std::vector<FolderEntry> list_profiles(const std::string& folder) {
  std::vector<FolderEntry> entries;
  const std::error_code failure = for_each_entry(folder, [&](const std::filesystem::path& path) {
    std::optional<FolderEntry> entry = entry_of(path);
    struct stat status {};
    // A file is empty for a moment before its recording locks it.
    if (entry && stat(entry->path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
      entries.push_back(std::move(*entry));
  });
  if (failure) throw Error(fmt::format("cannot read {}: {}", folder, failure.message()));
  std::ranges::sort(entries, {},
                    [](const FolderEntry& entry) { return std::tie(entry.start_unix_ns, entry.path); });
  return entries;
}

// A segment ends when the next of its recording starts, and the last one when it was last written. Puts first
// those that may end last.
void order_by_latest_end(std::vector<FolderEntry>& entries) {
  std::ranges::reverse(entries);
  std::map<std::string_view, int64_t> next_starts;
  for (FolderEntry& entry : entries) {
    const auto [next, is_last] = next_starts.try_emplace(entry.recording, entry.start_unix_ns);
    if (!is_last) {
      entry.latest_end_ns = std::exchange(next->second, entry.start_unix_ns) + kNameSlackNs;
      continue;
    }
    const Descriptor file = open_regular_file(entry.path);
    const int64_t written_ns = stamp_of(file).modified_unix_ns;
    if (written_ns > entry.start_unix_ns && written_ns < INT64_MAX / 2 && !is_held_by_writer(file))
      entry.latest_end_ns = written_ns + kFileDateSlackNs;
  }
  std::ranges::stable_sort(entries, std::greater(), &FolderEntry::latest_end_ns);
}

// `read` gives a StreamedProfile, whose reader of samples may be empty. Returns those readers, in the order
// that the profiles were added.
template <class Read>
auto add_folder(ProfileMerger& merger, const std::string& folder, const ReadOptions& options,
                std::optional<int64_t> last_ns, Read read) {
  std::vector<FolderEntry> entries = list_profiles(folder);
  if (last_ns) order_by_latest_end(entries);
  std::vector<decltype(StreamedProfile::read_samples)> readers;
  std::string refusal = "Is a directory, with no profile named PROGRAM.PID.TIME.prof";
  int64_t needed_from_ns = INT64_MIN;
  size_t unneeded = 0;
  for (const FolderEntry& entry : entries) {
    if (entry.latest_end_ns <= needed_from_ns) {
      ++unneeded;
      continue;
    }
    StreamedProfile file;
    try {
      file = read(entry.path, options);
    } catch (const NotAProfile& error) {
      refusal = error.what();
      merger.warn(refusal + "; it was left out");
      if (!options.quiet && !options.shows_warnings) print_notice(refusal + "; it was left out");
      continue;
    } catch (const Error&) {
      if (std::error_code unknown; std::filesystem::exists(entry.path, unknown) || unknown) throw;
      continue;
    }
    const Summary& summary = file.profile.summary;
    // A file that was cut before its first chunk has no date, and nothing else.
    if (summary.start_unix_ns == 0 && !summary.finished && file.profile.samples.empty() &&
        entries.size() > 1) {
      for (const std::string& warning : summary.warnings) merger.warn(warning);
      continue;
    }
    const int64_t end_ns = std::min(summary.start_unix_ns, INT64_MAX / 2) + summary.duration_ns;
    if (end_ns <= needed_from_ns) {
      ++unneeded;
      continue;
    }
    if (last_ns) needed_from_ns = std::max(needed_from_ns, end_ns - *last_ns);
    merger.add(std::move(file.profile), entry.path);
    readers.push_back(std::move(file.read_samples));
  }
  if (readers.empty()) throw Error(fmt::format("cannot read {}: {}", folder, refusal));
  if (unneeded > 0 && !options.quiet) {
    print_notice(
        fmt::format("the time asked for is in {} of the {} profiles in {}; totals are of those alone",
                    format_count(readers.size()), format_count(readers.size() + unneeded), folder));
  }
  return readers;
}

StreamedProfile read_whole(const std::string& path, const ReadOptions& options) {
  return {read_profile(path, options), {}};
}

ProfileMerger merger_of_folder(std::optional<int64_t> last_ns) {
  return ProfileMerger(last_ns ? MergeKind::dated : MergeKind::repeats, MixedOptions::told);
}

// Views get the bounds that they have for a file.
Profile finish_folder(ProfileMerger& merger, const std::string& folder, const ReadOptions& options) {
  Profile merged = merger.finish();
  int64_t room = 4 * schema::kLongestNs;
  bool fits = std::max({merged.summary.duration_ns, merged.summary.cpu_ns}) <= schema::kLongestNs;
  for (const Sample& sample : merged.samples) {
    fits = fits && sample.value <= room;
    if (fits) room -= sample.value;
  }
  if (!fits) throw Error(fmt::format("cannot read {}: its profiles add up to more than 36 years", folder));
  if (!options.quiet && !options.shows_warnings) std::ranges::for_each(merger.repeats(), print_notice);
  return merged;
}

}  // namespace

std::optional<std::string> newest_profile_here() {
  std::optional<std::pair<std::filesystem::file_time_type, std::string>> newest;
  const auto consider = [&](const std::filesystem::directory_entry& file, const std::string& answer) {
    std::error_code unreadable;
    const auto candidate = std::pair(file.last_write_time(unreadable), answer);
    // Python's profiler has the same extension.
    if (candidate > newest && file.is_regular_file(unreadable) && is_profile(file.path())) newest = candidate;
  };
  const std::error_code failure = for_each_entry(".", [&](const std::filesystem::directory_entry& entry) {
    const std::string name = entry.path().filename();
    if (std::error_code unreadable; !entry.is_directory(unreadable)) {
      if (name.ends_with(".prof")) consider(entry, entry_of(entry) ? "." : name);
      return;
    }
    // A folder that cannot be read holds nothing to show.
    std::ignore = for_each_entry(name, [&](const std::filesystem::directory_entry& file) {
      if (entry_of(file)) consider(file, name);
    });
  });
  if (failure) throw Error("cannot read this folder: " + failure.message());
  return newest ? std::optional(newest->second) : std::nullopt;
}

void add_file_or_folder(ProfileMerger& merger, const std::string& path, const ReadOptions& options) {
  if (!names_folder(path)) return merger.add(read_profile(path, options), path);
  add_folder(merger, path, options, {}, read_whole);
}

Profile read_file_or_folder(const std::string& path, const ReadOptions& options,
                            std::optional<int64_t> last_ns) {
  if (!names_folder(path)) return read_profile(path, options);
  ProfileMerger merger = merger_of_folder(last_ns);
  add_folder(merger, path, options, last_ns, read_whole);
  return finish_folder(merger, path, options);
}

StreamedProfile stream_file_or_folder(const std::string& path, const ReadOptions& options,
                                      std::optional<int64_t> last_ns) {
  if (!names_folder(path)) return stream_profile(path, options);
  // The files stay open, so that one that --keep deletes can still be read.
  raise_descriptor_limit();
  ProfileMerger merger = merger_of_folder(last_ns);
  auto readers = add_folder(merger, path, options, last_ns, stream_profile);
  Profile merged = finish_folder(merger, path, options);
  return {std::move(merged),
          [readers = std::move(readers), placements = merger.take_placements()](const auto& visit) {
            for (size_t index = 0; index < readers.size(); ++index) {
              const std::optional<Placement>& placement = placements[index];
              if (!placement) continue;
              readers[index]([&](std::span<Sample> samples) {
                for (Sample& sample : samples) placement->move(sample);
                visit(samples);
              });
            }
          }};
}

}  // namespace prof::inline profile
