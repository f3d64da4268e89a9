#pragma once

#include "collector/profile/profile.h"

namespace prof::inline profile {

// For a file that lists no metrics, as those of prof 0.1 do: derives from its names what later files state.
void upgrade_first_format(Profile& profile);

}  // namespace prof::inline profile
