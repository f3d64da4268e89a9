#include "collector/profile/row_queue.h"

namespace prof::inline profile {

void RowQueue::put(uint32_t id, Row row) {
  const auto define = [&]<class Kind>(uint32_t, Definitions<Kind>& table) {
    if (Kind* value = std::get_if<Kind>(&row)) table.emplace_back(id, std::move(*value));
  };
  const std::lock_guard lock(mutex_);
  for_each_table(define, queue_);
}

StackId RowQueue::append(StackNode node) {
  const std::lock_guard lock(mutex_);
  queue_.stacks.push_back(node);
  return queue_.first_stack + static_cast<StackId>(queue_.stacks.size() - 1);
}

void RowQueue::append(std::span<const StackNode> nodes) {
  const std::lock_guard lock(mutex_);
  queue_.stacks.insert(queue_.stacks.end(), nodes.begin(), nodes.end());
}

void RowQueue::append(const Sample& sample) {
  const std::lock_guard lock(mutex_);
  queue_.samples.push_back(sample);
}

void RowQueue::append(Span span) {
  const std::lock_guard lock(mutex_);
  queue_.spans.push_back(std::move(span));
}

void RowQueue::append(const HeapChange& change) {
  const std::lock_guard lock(mutex_);
  queue_.heap.push_back(change);
}

void RowQueue::append(const ResidentMemory& reading) {
  const std::lock_guard lock(mutex_);
  queue_.resident.push_back(reading);
}

void RowQueue::set_summary(Summary summary) {
  const std::lock_guard lock(mutex_);
  if (summary.command != command_) queue_.command = command_ = summary.command;
  queue_.summary = std::move(summary);
}

Chunk RowQueue::take() {
  const std::lock_guard lock(mutex_);
  const auto next_stack = static_cast<StackId>(queue_.first_stack + queue_.stacks.size());
  return std::exchange(queue_, {.first_stack = next_stack});
}

Chunk RowQueue::take_last() {
  const std::lock_guard lock(mutex_);
  return std::exchange(queue_, {});
}

}  // namespace prof::inline profile
