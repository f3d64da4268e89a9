#include "collector/recording/heap_recorder.h"

#include <catch2/catch.hpp>
#include <random>

#include "collector/base/clock.h"

namespace prof::test {
namespace {

// Both ends of a free queue, with a process in which every block is sampled.
struct RecordedHeap {
  static constexpr uint32_t kPlaces = 1 << 15;

  RecordedHeap() {
    const uint64_t bytes = shared::FreeQueue::bytes_for(kPlaces);
    const Descriptor file(memfd_create("frees", MFD_CLOEXEC));
    REQUIRE(ftruncate(file.get(), static_cast<off_t>(bytes)) == 0);
    capture::SharedMapping memory = capture::map_shared(file, 0, bytes, PROT_READ | PROT_WRITE);
    queue = {reinterpret_cast<shared::FreeQueueHeader*>(memory.get()), kPlaces};
    reader = std::make_shared<capture::FreeReader>(std::move(memory), kPlaces);
    recorder.start_process(0, reader);
    begin_generation({});
  }

  recording::Allocation admit(uint64_t size, StackId stack) const {
    return {now_ns, {size, 1, queue.admit(), queue.header->head.load()}, 0, stack};
  }
  uint64_t allocate(uint64_t size, StackId stack = 0, ProcessId process = 0) {
    const recording::Allocation allocation = admit(size, stack);
    recorder.add(process, allocation);
    return allocation.block.serial;
  }
  std::vector<HeapChange> drain() {
    reader->mark();
    recorder.end_drain(now_ns += kMillisecondNs);
    return rows.take().heap;
  }
  std::vector<HeapChange> begin_generation(std::unordered_map<StackId, StackId> stacks,
                                           bool has_rows = true) {
    recorder.begin_generation(now_ns, has_rows,
                              {std::move(stacks),
                               {},
                               [&](ThreadId id, const Thread& row) { rows.put(id, row); },
                               [](ProcessId) { return 0; }});
    Chunk chunk = rows.take();
    threads_put = chunk.threads.size();
    return chunk.heap;
  }

  // The live bytes after each moment.
  static std::vector<int64_t> levels(const std::vector<HeapChange>& changes) {
    std::map<int64_t, int64_t> by_time;
    int64_t bytes = 0;
    for (const HeapChange& change : changes)
      by_time[change.time_ns] = bytes += change.live * static_cast<int64_t>(change.size);
    std::vector<int64_t> result;
    result.reserve(by_time.size());
    for (const auto& [time, level] : by_time) result.push_back(level);
    return result;
  }

  int64_t now_ns = kSecondNs;
  shared::FreeQueue queue;
  std::shared_ptr<capture::FreeReader> reader;
  RowQueue rows;
  recording::RecordingWindow window;
  recording::HeapRecorder recorder{rows, window};
  size_t threads_put = 0;
};

TEST_CASE_METHOD(RecordedHeap, "the sums of a moment keep its peak, also without a clock") {
  for (int i = 0; i < 1000; ++i) queue.push(allocate(32), 0);
  const std::array held = {allocate(1000, 1), allocate(1000, 1)};
  for (const uint64_t serial : held) queue.push(serial, 0);
  for (int i = 0; i < 1000; ++i) queue.push(allocate(32), 0);
  now_ns -= kMillisecondNs;  // frees without a time get that of the drain
  const std::vector<HeapChange> changes = drain();
  CHECK(changes.size() == 4);
  CHECK(levels(changes) == std::vector<int64_t>{2000, 0});
  CHECK(queue.unretired_blocks() == 0);
}

TEST_CASE_METHOD(RecordedHeap, "a free that is read before its sample, or written late, is no leak") {
  const recording::Allocation unread = admit(100, 0);
  queue.push(unread.block.serial, now_ns);
  const uint64_t slow = allocate(7);
  const uint64_t position = queue.header->head++;
  queue.push(allocate(50), now_ns);
  CHECK(levels(drain()).back() == 7);

  recorder.add(0, unread);
  queue.place(position).serial = slow;
  CHECK(levels(drain()).back() == -7);
  CHECK(queue.unretired_blocks() == 0);
}

TEST_CASE_METHOD(RecordedHeap, "every free has a place, through many laps of the queue") {
  std::mt19937 random(1);
  std::vector<uint64_t> live;
  int64_t counted = 0;
  ++queue.header->head;  // its writer has died
  while (queue.header->head < 4 * kPlaces) {
    while (queue.unretired_blocks() < queue.most_blocks()) live.push_back(allocate(1));
    std::ranges::shuffle(live, random);
    for (const size_t kept = random() % live.size(); live.size() > kept; live.pop_back())
      queue.push(live.back(), now_ns);
    counted += levels(drain()).back();
    REQUIRE(counted == std::ssize(live));
  }
}

TEST_CASE_METHOD(RecordedHeap, "a process that ends gives back the places of its blocks alone") {
  recorder.start_process(1, reader);
  const uint64_t parents = allocate(10);
  allocate(20, 0, 1);
  drain();
  recorder.end_process(1);
  CHECK(queue.unretired_blocks() == 1);
  queue.push(parents, now_ns);
  CHECK(levels(drain()) == std::vector<int64_t>{-10});
}

TEST_CASE_METHOD(RecordedHeap,
                 "a generation starts with the live blocks, and with the threads that left them") {
  const std::array serials = {allocate(10, 5), allocate(10, 5)};
  drain();
  recorder.end_thread(0, {});
  CHECK(recorder.live_stacks() == std::vector<StackId>{5, 5});
  const std::vector<HeapChange> restated = begin_generation({{5, 2}});
  REQUIRE(restated.size() == 1);
  CHECK(restated[0] == HeapChange{restated[0].time_ns, 10, 0, 2, kNone, 1, 0, 2, true});
  CHECK(threads_put == 1);

  CHECK(begin_generation({{2, 0}}, false).empty());
  for (const uint64_t serial : serials) queue.push(serial, now_ns);
  CHECK(drain().empty());
  const std::vector<HeapChange> emptied = begin_generation({});
  REQUIRE(emptied.size() == 1);
  CHECK(emptied[0].restates);
  CHECK(emptied[0].live == 0);
  CHECK(threads_put == 0);
}

TEST_CASE_METHOD(RecordedHeap, "a queue that a program has scribbled on frees nothing and ends") {
  allocate(10);
  drain();
  queue.header->head = UINT64_MAX;
  for (uint64_t position = 0; position < kPlaces; position += 2) {
    queue.place(position).serial = 1000 + position;
    queue.place(position).time_ns = INT64_MIN;
  }
  for (int i = 0; i < 3; ++i) CHECK(drain().empty());
  CHECK(recorder.live_stacks().size() == 1);
}

}  // namespace
}  // namespace prof::test
