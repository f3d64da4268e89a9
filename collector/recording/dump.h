#pragma once

#include <string>

#include "collector/capture/recorder.h"
#include "collector/recording/profile_recorder.h"

namespace prof {

// The present stack of every thread of the recorded processes, as lines that are safe to print. It waits for
// their names.
std::string dump_threads(Recorder& recorder, StackBuilder& stacks, Symbolizer& symbolizer,
                         ProfileRecorder& profile_recorder);

}  // namespace prof
