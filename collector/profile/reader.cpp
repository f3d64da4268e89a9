#include "collector/profile/reader.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <optional>

#include "collector/base/descriptor.h"
#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/base/terminal.h"
#include "collector/base/units.h"
#include "collector/profile/file/assembler.h"
#include "collector/profile/file/folds.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/file/locks.h"

namespace prof::inline profile {
namespace {

// Real profiles take 10 to 50 times their size in memory, and the most regular ones 200 times.
constexpr size_t kMemoryPerFileByte = 1024;
constexpr size_t kMemoryForAnyFile = size_t{64} << 20;

// Checks the header early, so that a large file of another kind is refused at once.
std::string read_profile_bytes(const Descriptor& file, const std::string& path) {
  std::string bytes;
  std::array<char, size_t{64} * 1024> block{};
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
    if (size < 0) throw system_error("cannot read " + path);
    bytes.append(block.data(), static_cast<size_t>(size));
    if (bytes.size() >= kFileHeaderBytes) check_file_header(bytes, path);
  }
  return bytes;
}

struct ParsedFile {
  Profile profile;
  std::optional<std::string> flaw;  // also the last of the profile's warnings
  size_t whole_bytes = 0;
};

ParsedFile parse_file(std::string_view bytes, const std::string& name, WriterState writer,
                      Progress* progress) {
  check_file_header(bytes, name);
  MemoryBudget budget(kMemoryForAnyFile + kMemoryPerFileByte * bytes.size());
  ProfileAssembler assembler(budget);
  std::string_view rest = bytes.substr(kFileHeaderBytes);
  size_t whole_bytes = kFileHeaderBytes;
  std::optional<std::string> damage;
  try {
    while (const std::optional<std::string> message = take_framed_chunk(rest)) {
      assembler.add(decode_chunk(*message, budget));
      whole_bytes = bytes.size() - rest.size();
      if (progress != nullptr) progress->update(whole_bytes, bytes.size());
    }
  } catch (const Error& error) {
    damage = fmt::format("is damaged: {}", error.what());
  }

  ParsedFile parsed{.whole_bytes = whole_bytes};
  try {
    parsed.profile = assembler.finish();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", name, error.what()));
  }
  Summary& summary = parsed.profile.summary;
  if (whole_bytes < bytes.size()) summary.finished = false;
  summary.growing = writer == WriterState::recording;
  if (summary.growing && !damage) {
    parsed.flaw = fmt::format("{} is still growing: read the {} recorded so far", name,
                              format_duration(summary.duration_ns));
  } else if (!summary.finished) {
    const char* problem = writer == WriterState::gone
                              ? "is incomplete: it was cut, or its recording has not finished"
                              : "is still being written";
    parsed.flaw = fmt::format("{} {}; read its whole chunks ({} of {} bytes)", name, damage.value_or(problem),
                              whole_bytes, bytes.size());
  }
  if (parsed.flaw) summary.warnings.push_back(*parsed.flaw);
  return parsed;
}

}  // namespace

ProfileFile read_profile_file(const std::string& path, const ReadOptions& options) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) throw system_error("cannot read " + path);
  const WriterState writer = wait_for_writer(file, options.patience, [&] {
    if (!options.quiet) print_notice(fmt::format("waiting for {} to be finished", path));
  });

  std::optional<Progress> progress;
  if (!options.quiet) progress.emplace("reading " + path);
  const FileStamp stamp = stamp_of(file);
  std::string bytes = read_profile_bytes(file, path);
  ParsedFile parsed = parse_file(bytes, path, writer, progress ? &*progress : nullptr);
  progress.reset();
  if (parsed.flaw && !options.quiet && !options.shows_warnings) print_notice(*parsed.flaw);
  return {std::move(parsed.profile), path, stamp, std::move(bytes), parsed.whole_bytes};
}

Profile read_profile(const std::string& path, const ReadOptions& options) {
  Profile profile = read_profile_file(path, options).profile;
  name_folded_frames(profile);
  return profile;
}

Profile parse_profile(std::string_view bytes, const std::string& name) {
  Profile profile = parse_file(bytes, name, WriterState::gone, nullptr).profile;
  name_folded_frames(profile);
  return profile;
}

}  // namespace prof::inline profile
