#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/capture/free_reader.h"
#include "collector/profile/row_queue.h"
#include "collector/recording/recording_window.h"
#include "preload/shared/records.h"

namespace prof::recording {

// A heap sample with its stack.
struct Allocation {
  int64_t time_ns = 0;
  shared::HeapBlock block{};
  ThreadId thread = kNone;
  StackId stack = kNone;
  LabelSetId labels = kNone;
  std::shared_ptr<const std::string> label_bytes;  // for when that id has lost its meaning
};

// Keeps the sampled blocks that are live, and turns allocations and frees into a profile's HeapChanges.
class HeapRecorder {
 public:
  HeapRecorder(RowQueue& rows, const RecordingWindow& window) : rows_(rows), window_(window) {}

  void start_process(ProcessId process, std::shared_ptr<capture::FreeReader> frees);
  void end_process(ProcessId process);
  void end_thread(ThreadId id, const Thread& row);

  // In any order within a drain.
  void add(ProcessId process, Allocation allocation);
  // After the drain's samples. Reads the frees, and writes the rows. False if nothing happened.
  bool end_drain(int64_t now_ns);

  // The stacks of the live blocks, which the next generation needs too.
  std::vector<StackId> live_stacks() const;
  struct NewIds {
    std::unordered_map<StackId, StackId> stacks;
    std::function<LabelSetId(const std::string&)> labels;
    std::function<void(ThreadId, const Thread&)> put_thread;
    std::function<ThreadId(ProcessId)> any_thread;  // kNone if it has none
  };
  // If the generation `has_rows`, they begin with all live blocks. Blocks are followed either way.
  void begin_generation(int64_t now_ns, bool has_rows, const NewIds& ids);
  bool has_rows() const { return has_rows_; }

 private:
  struct Block {
    HeapChange origin;  // without a time or counts
    ProcessId process = kNone;
    std::shared_ptr<const std::string> label_bytes;
  };
  // An image and its forks number their blocks together.
  struct Region {
    std::unordered_map<uint64_t, Block> blocks;  // by serial
    std::vector<std::pair<ProcessId, Allocation>> allocations;
    std::vector<capture::FreedBlock> early_frees;  // whose samples the next drain will have
    size_t processes = 0;
  };
  using Regions = std::map<std::shared_ptr<capture::FreeReader>, Region>;
  struct ProcessHeap {
    Regions::iterator region;
    size_t blocks = 0;
    std::vector<HeapChange> steps;  // of this drain, a block each, in order
    int64_t written_ns = -1;        // the time of its last rows
  };
  struct Owner {
    size_t blocks = 0;
    std::optional<Thread> ended;
  };

  void replay(capture::FreeReader& reader, Region& region, int64_t now_ns);
  void allocate(Region& region, ProcessId process, Allocation allocation);
  bool free(Region& region, uint64_t serial, int64_t time_ns);
  void disown(const Block& block);
  void note_step(const Block& block, int64_t time_ns, int32_t live);
  void write_steps(ProcessHeap& heap);
  void write_sums(ProcessHeap& heap, std::span<HeapChange> steps, int64_t time_ns, bool restates = false);

  RowQueue& rows_;
  const RecordingWindow& window_;
  bool has_rows_ = false;
  Regions regions_;
  std::map<ProcessId, ProcessHeap> processes_;
  std::unordered_map<ThreadId, Owner> owners_;  // of live blocks
};

}  // namespace prof::recording
