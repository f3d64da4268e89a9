#pragma once

#include <memory>
#include <string>

#include "collector/base/output.h"

struct z_stream_s;

namespace prof {

class GzipOutput final : public Output {
 public:
  explicit GzipOutput(Output& target);
  ~GzipOutput() override;

  void write(std::string_view bytes) override;
  void finish();

 private:
  void compress_pending(int flush);

  Output& target_;
  std::unique_ptr<z_stream_s> stream_;
  std::string pending_;
};

}  // namespace prof
