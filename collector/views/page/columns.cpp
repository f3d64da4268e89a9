#include "collector/views/page/columns.h"

#include <zlib.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "collector/base/error.h"

namespace prof {
namespace {

std::vector<Bytef> deflated_columns(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> packed(size);
  if (compress(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK) {
    throw Error("out of memory while compressing the page's data");
  }
  packed.resize(size);
  return packed;
}

std::string base64_of(const std::vector<Bytef>& bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - start);
    uint32_t group = 0;
    for (size_t byte = 0; byte < 3; ++byte) group = group << 8U | (byte < count ? bytes[start + byte] : 0U);
    for (size_t digit = 0; digit < 4; ++digit) {
      text += digit <= count ? kDigits[group >> (18 - 6 * digit) & 63U] : '=';
    }
  }
  return text;
}

}  // namespace

void ColumnWriter::put(uint64_t number) {
  for (; number > 127; number >>= 7U) bytes_ += static_cast<char>(number | 128U);
  bytes_ += static_cast<char>(number);
}

std::string ColumnWriter::packed() const { return base64_of(deflated_columns(bytes_)); }

}  // namespace prof
