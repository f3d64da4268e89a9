#pragma once

#include "preload/shared/session.h"

namespace prof {

// Never waits. Gives 0 or -errno.
long send_message(shared::MessageType type, int descriptor = -1);

}  // namespace prof
