#pragma once

#include "preload/shared/session.h"

namespace prof {

// Descriptors on their way to the collector. Closes them.
class DescriptorBatch {
 public:
  DescriptorBatch() = default;
  DescriptorBatch(const DescriptorBatch&) = delete;
  DescriptorBatch& operator=(const DescriptorBatch&) = delete;
  ~DescriptorBatch() { clear(); }

  void add(int fd) { descriptors_[size_++] = fd; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == shared::kMaxDescriptors; }

  // Never waits, and leaves the batch empty. Gives 0 or -errno.
  long send(shared::MessageType type);

 private:
  void clear();

  int descriptors_[shared::kMaxDescriptors] = {};
  int size_ = 0;
};

}  // namespace prof
