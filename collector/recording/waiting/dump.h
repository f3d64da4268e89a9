#pragma once

#include <string>

#include "collector/recording/profile_recorder.h"

namespace prof {

// The present stack of every thread of the recorded processes, as lines that are safe to print. It waits for
// their names.
std::string dump_threads(Capture& capture, ProfileRecorder& recorder, const StackBuilder& stacks,
                         Symbolizer& symbolizer);

}  // namespace prof
