#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/base/error.h"
#include "collector/profile/file/schema.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

template <class Row>
using Definitions = std::vector<std::pair<uint32_t, Row>>;

// What one flush adds to a profile.
struct Chunk {
  std::optional<Summary> summary;  // without the command, which can be long and seldom changes
  std::optional<std::vector<std::string>> command;
  Definitions<Metric> metrics;  // one that this release cannot show has no name
  Definitions<Module> modules;
  Definitions<Function> functions;
  Definitions<Location> locations;
  Definitions<Process> processes;
  Definitions<Thread> threads;
  Definitions<LabelSet> label_sets;
  StackId first_stack = 0;
  std::vector<StackNode> stacks;
  std::vector<Sample> samples;
  std::vector<Span> spans;
  std::vector<HeapChange> heap;
  std::vector<ResidentMemory> resident;
  bool finished = false;
};

// Calls visit(field, table, ...) for each kind of row that has an id, with that table of each Chunk or
// Profile.
template <class Visit, class... Holders>
void for_each_table(Visit visit, Holders&... holders) {
  visit(schema::chunk::metric, holders.metrics...);
  visit(schema::chunk::module, holders.modules...);
  visit(schema::chunk::function, holders.functions...);
  visit(schema::chunk::locations, holders.locations...);
  visit(schema::chunk::process, holders.processes...);
  visit(schema::chunk::thread, holders.threads...);
  visit(schema::chunk::label_set, holders.label_sets...);
}

// Stops a small file from asking for a great deal of memory.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t bytes) : left_(bytes) {}

  void spend(size_t bytes) {
    if (bytes > left_) throw Error("it describes more than a file of its size can hold");
    left_ -= bytes;
  }

 private:
  size_t left_;
};

// Empty for a chunk that adds nothing.
std::string encode_chunk(const Chunk& chunk);

// Throws Error for a malformed message or a value out of range. Ids are not yet checked.
Chunk decode_chunk(std::string_view bytes, MemoryBudget& budget);
// The same for its samples alone, which replace those of the list.
void decode_samples(std::string_view bytes, std::vector<Sample>& samples, MemoryBudget& budget);

}  // namespace prof::inline profile
