// Opening files that a profiled program names. None of these blocks on a FIFO or opens a device.
#pragma once

#include <sys/types.h>

#include <string>

#include "collector/base/descriptor.h"
#include "collector/base/regular_file.h"
#include "collector/capture/process_maps.h"

namespace prof {

// The file behind a mapping of a live process, even if it was deleted or is a memfd, where we may.
Descriptor open_mapped_file(pid_t pid, const MapsEntry& entry);

// The whole of /proc/PID/NAME; empty if it cannot be read.
std::string read_process_file(pid_t pid, const std::string& name);

}  // namespace prof
