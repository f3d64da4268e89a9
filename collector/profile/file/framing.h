// The header of a .prof file, and the checksummed, compressed frame around each chunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collector/base/error.h"

namespace prof::inline profile {

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr size_t kFileHeaderBytes = 12;
inline constexpr size_t kFrameHeaderBytes = 12;

class NotAProfile : public Error {
 public:
  using Error::Error;
};

std::string file_header();

// Throws NotAProfile, naming the file, unless `bytes` start with a header that this version can read.
void check_file_header(std::string_view bytes, const std::string& name);

// Whether the file starts with that header.
bool is_profile(const std::string& path);

std::string frame_chunk(std::string_view message);

// The size of the frame that `bytes` start with, or of its header if they end within that.
size_t frame_size(std::string_view bytes);

// Takes the first frame off `bytes` and gives its message, or nothing if the frame is incomplete. Throws
// Error if it is damaged.
std::optional<std::string> take_framed_chunk(std::string_view& bytes);

}  // namespace prof::inline profile
