#pragma once

#include "collector/profile/profile.h"

namespace prof::test {

// A million samples of 100,000 distinct stacks, in 16 threads.
Profile wide_profile();

// One stack of 100,000 frames: main, then ping and pong in turn, then bottom. It has 30 samples, and the
// frame halfway down has 10.
Profile deep_profile();

}  // namespace prof::test
