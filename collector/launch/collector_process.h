// What the collector changes about its own process.
#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof::launch {

// Keeps our own files from landing on a standard descriptor that is closed. A child still finds it closed.
void reserve_standard_descriptors();

// Closes what we inherited above standard error, and points `standard` descriptors at
// /dev/null. A reader of the program's pipes then sees their end when the program closes them.
void release_inherited_descriptors(std::initializer_list<int> standard);

// Lifts the limit on descriptors, rules out a core file, which would hold the program's stacks, and makes a
// closed pipe or a file size limit an error and not a signal. Start the program first: it would inherit
// these.
void prepare_to_collect();

sigset_t signal_set(const std::vector<int>& signals);

// Blocks signals, in threads started later too, and hands them out through a descriptor.
class SignalQueue {
 public:
  struct Received {
    int signal;
    pid_t sender;
  };

  // Throws Error.
  explicit SignalQueue(const std::vector<int>& signals);

  int fd() const { return queue_.get(); }
  std::optional<Received> next() const;

 private:
  Descriptor queue_;
};

}  // namespace prof::launch
