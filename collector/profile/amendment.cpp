#include "collector/profile/amendment.h"

#include <sys/stat.h>

#include <filesystem>

#include "collector/base/output.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/writer.h"

namespace prof::inline profile {

bool is_same_file(const ProfileFile& file, const std::string& path) {
  std::error_code missing;
  return path != "-" && (path == file.path || std::filesystem::equivalent(path, file.path, missing));
}

void check_replaceable(const ProfileFile& file) {
  const auto refuse = [&](const char* cause) {
    throw Error(fmt::format("cannot replace {}: {}", file.path, cause));
  };
  if (!file.stamp.regular) refuse("it is not a regular file");
  const Descriptor present = open_regular_file(file.path);
  if (is_held_by_writer(present)) refuse("it is still being recorded");
  if (stamp_of(present) != file.stamp) refuse("it changed while it was read");
}

void write_amended_profile(const ProfileFile& file, Chunk rows, const std::string& path) {
  const bool in_place = is_same_file(file, path);
  const std::string_view bytes = file.bytes;
  OutputFile out(path);
  if (in_place) out.secure();  // refuses a name such as /dev/stdout while the file is still untouched
  out.write(bytes.substr(0, file.whole_bytes));
  if (!encode_chunk(rows).empty()) {
    rows.finished = file.profile.summary.finished;
    out.write(frame_chunk(encode_chunk(rows)));
  }
  out.write(bytes.substr(file.whole_bytes));
  if (in_place) {
    out.secure();
    check_replaceable(file);
  }
  out.commit();
}

}  // namespace prof::inline profile
