#include "collector/profile/file/framing.h"

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <boost/endian.hpp>
#include <memory>

#include "collector/base/descriptor.h"
#include "collector/base/error.h"

namespace prof::inline profile {
namespace {

// As in PNG, these bytes show a transfer that dropped the top bit or changed line ends.
constexpr std::string_view kFileMagic = "\x89PROF\r\n\x1a";

// A frame starts with three words: the checksum of all that follows, the stored size, the message's size.
constexpr size_t kWordBytes = 4;
static_assert(kFrameHeaderBytes == 3 * kWordBytes);

// Real chunks shrink 2 to 10 times. More regular ones are padded, so a file's size bounds its contents.
constexpr size_t kMostExpansion = 32;

// Level 5 gains 5% on these columns, and takes 3 to 7 times as long. The window keeps the compressor's memory
// under 2 MB.
constexpr int kCompressionLevel = 2;
constexpr int kCompressionWindowLog = 17;

std::string little_endian_word(size_t value) {
  if (value > UINT32_MAX) throw Error("a chunk is over 4 GB");
  return {reinterpret_cast<const char*>(boost::endian::little_uint32_t(value).data()), kWordBytes};
}

uint32_t word_at(std::string_view bytes, size_t offset) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(&bytes[offset]));
}

uint32_t frame_checksum(std::string_view bytes) {
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string zstd_compressed(std::string_view message) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw Error("out of memory");
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kCompressionLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_windowLog, kCompressionWindowLog);
  std::string stored(ZSTD_compressBound(message.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), stored.data(), stored.size(), message.data(), message.size());
  if (ZSTD_isError(size) != 0) throw Error(ZSTD_getErrorName(size));
  stored.resize(size);
  return stored;
}

}  // namespace

std::string file_header() { return std::string(kFileMagic) + little_endian_word(kFormatVersion); }

void check_file_header(std::string_view bytes, const std::string& name) {
  if (bytes.empty()) throw NotAProfile(name + " is not a profile: it is empty");
  if (!kFileMagic.starts_with(bytes.substr(0, kFileMagic.size())))
    throw NotAProfile(name + " is not a profile");
  if (bytes.size() < kFileHeaderBytes)
    throw NotAProfile(name + " is not a profile: it ends within the header");
  const uint32_t version = word_at(bytes, kFileMagic.size());
  if (version == 0) throw NotAProfile(name + " is not a profile: its version is 0");
  if (version > kFormatVersion) {
    throw NotAProfile(
        fmt::format("{} is a profile of version {}, newer than this prof, which reads version {}", name,
                    version, kFormatVersion));
  }
}

bool is_profile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string header(kFileHeaderBytes, '\0');
  return read(file.get(), header.data(), header.size()) == std::ssize(header) && header == file_header();
}

std::string frame_chunk(std::string_view message) {
  std::string stored = zstd_compressed(message);
  stored.resize(std::max(stored.size(), message.size() / kMostExpansion + 1));
  const std::string checked = little_endian_word(stored.size()) + little_endian_word(message.size()) + stored;
  return little_endian_word(frame_checksum(checked)) + checked;
}

size_t frame_size(std::string_view bytes) {
  return kFrameHeaderBytes + (bytes.size() < kFrameHeaderBytes ? 0 : word_at(bytes, kWordBytes));
}

std::optional<std::string> take_framed_chunk(std::string_view& bytes) {
  if (bytes.size() < kFrameHeaderBytes) return std::nullopt;
  const size_t stored_size = word_at(bytes, kWordBytes);
  const size_t message_size = word_at(bytes, 2 * kWordBytes);
  if (bytes.size() - kFrameHeaderBytes < stored_size) return std::nullopt;
  const std::string_view frame = bytes.substr(0, kFrameHeaderBytes + stored_size);
  if (frame_checksum(frame.substr(kWordBytes)) != word_at(frame, 0)) throw Error("a checksum is wrong");
  if (message_size > stored_size * kMostExpansion) throw Error("a chunk's size is out of range");

  const char* stored = frame.data() + kFrameHeaderBytes;
  const size_t unpadded_size = ZSTD_findFrameCompressedSize(stored, stored_size);
  std::string message(message_size, '\0');
  if (ZSTD_isError(unpadded_size) != 0 ||
      ZSTD_decompress(message.data(), message.size(), stored, unpadded_size) != message_size) {
    throw Error("a chunk does not decompress");
  }
  bytes.remove_prefix(frame.size());
  return message;
}

}  // namespace prof::inline profile
