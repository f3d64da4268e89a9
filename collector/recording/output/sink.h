#pragma once

#include <optional>
#include <string>

#include "collector/recording/output/segment.h"

namespace prof::recording {

// Where one segment goes. Its methods run on the output thread. It is destroyed once it has finished or
// failed.
class Sink {
 public:
  enum class Stage : uint8_t {
    growing,
    complete,  // it is fit to be read as a whole, though more may follow
    finished,
  };

  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  // While this is false, the rows are held back.
  virtual bool is_ready() const { return true; }
  // Throws Error if no more can be written.
  virtual void write(const SegmentStart& start, Chunk chunk, Stage stage) = 0;
  // Nothing more will come, because of this.
  virtual void abandon(const char* cause) = 0;
};

}  // namespace prof::recording
