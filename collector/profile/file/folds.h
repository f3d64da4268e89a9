#pragma once

#include "collector/profile/profile.h"

namespace prof::inline profile {

// Code that several functions share is named by address, before its callers are known. This points each
// stack that passes through such code at a location of the function that its caller called. Where that is
// unknown, the frame keeps its marked name. It only adds functions and locations, and a second call changes
// nothing.
void name_folded_frames(Profile& profile);

}  // namespace prof::inline profile
