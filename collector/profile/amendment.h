// Changes rows of a saved profile. Every byte of the file is kept, and a chunk is added that replaces the
// rows, so what this release cannot read survives: later fields and metrics, and whatever follows damage.
#pragma once

#include <string>

#include "collector/profile/file/chunk.h"
#include "collector/profile/reader.h"

namespace prof::inline profile {

// `rows` may hold only rows that have ids. `path` is replaced only if all goes well. If it is the file that
// was read, that must not have changed since, and no recording may hold it. Throws Error.
void write_amended_profile(const ProfileFile& file, Chunk rows, const std::string& path);

// Throws Error unless the file that was read could be replaced now without loss.
void check_replaceable(const ProfileFile& file);

// Whether `path` leads to the file that was read, by any name.
bool is_same_file(const ProfileFile& file, const std::string& path);

}  // namespace prof::inline profile
