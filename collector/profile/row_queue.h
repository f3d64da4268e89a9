#pragma once

#include <mutex>
#include <span>
#include <variant>

#include "collector/profile/file/chunk.h"

namespace prof::inline profile {

// Gathers the rows of a profile until they are taken as a chunk. Any thread may call any method, and none
// waits for more than another's push.
class RowQueue {
 public:
  // Defines or replaces a Metric, Module, Function, Location, Process, Thread or LabelSet. Count ids up from
  // 0 in each table. A row may be referred to before it is defined; if it never is, the reader makes a
  // placeholder. The metrics must be in the first chunk.
  using Row = std::variant<Metric, Module, Function, Location, Process, Thread, LabelSet>;
  void put(uint32_t id, Row row);

  // Nodes are numbered from 0 in the order appended. A node comes before its children and its samples.
  StackId append(StackNode node);
  void append(std::span<const StackNode> nodes);
  // In any order: the reader sorts by time.
  void append(const Sample& sample);
  void append(Span span);
  void append(const HeapChange& change);
  void append(const ResidentMemory& reading);

  // Its `finished` is ignored.
  void set_summary(Summary summary);

  Chunk take();
  // The same, and the next node has the number 0 again.
  Chunk take_last();

 private:
  std::mutex mutex_;
  Chunk queue_;
  std::vector<std::string> command_;
};

}  // namespace prof::inline profile
