// A folder of profiles, such as --rotate fills, read as their merge.
#pragma once

#include <optional>
#include <string>

#include "collector/profile/merger.h"
#include "collector/profile/reader.h"

namespace prof::inline profile {

// Adds a file, or the files of a folder that are named PROGRAM.PID.TIME.prof, oldest first. Of these, one
// that is deleted meanwhile is skipped, and so is one that is no profile, with a warning. Throws Error if
// that leaves none.
void add_file_or_folder(ProfileMerger& merger, const std::string& path, const ReadOptions& options = {});

// With `last_ns`, a folder's recordings keep their dates, and files that end more than that before the newest
// one's end are left out, mostly unread.
Profile read_file_or_folder(const std::string& path, const ReadOptions& options,
                            std::optional<int64_t> last_ns = {});
StreamedProfile stream_file_or_folder(const std::string& path, const ReadOptions& options,
                                      std::optional<int64_t> last_ns = {});

// The profile that was written last, among the .prof files in the working folder and the segments in it and
// in its folders. For a segment it gives the folder.
std::optional<std::string> newest_profile_here();

}  // namespace prof::inline profile
