#include "collector/views/page/columns.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "collector/views/gzip.h"

namespace prof::views {

void ColumnWriter::put(uint64_t number) { protozero::add_varint_to_buffer(&bytes_, number); }

std::string ColumnWriter::packed() const {
  StringOutput compressed;
  GzipOutput gzip(compressed, Z_DEFAULT_COMPRESSION);
  gzip.write(bytes_);
  gzip.finish();
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
  return {Base64(compressed.text().begin()), Base64(compressed.text().end())};
}

}  // namespace prof::views
