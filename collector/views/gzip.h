#pragma once

#include <zlib.h>

#include <string>

#include "collector/base/output.h"

namespace prof::views {

// Compresses into another Output. The stream is whole only after finish().
class GzipOutput final : public Output {
 public:
  // Level 3 is the last of zlib's fast levels, which suit exports of hundreds of MB.
  explicit GzipOutput(Output& target, int level = 3);
  ~GzipOutput() override;

  void write(std::string_view bytes) override;
  void finish();

 private:
  void compress_pending(int flush);

  Output& target_;
  z_stream stream_{};
  std::string pending_;
};

}  // namespace prof::views
