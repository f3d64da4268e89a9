#pragma once

#include <functional>
#include <memory>

#include "collector/recording/control/server.h"
#include "collector/recording/output/sink.h"

namespace prof::recording {

// Gives sinks that send their segments to the client, one after the other. The answer ends when the function
// and all its sinks are gone.
std::function<std::shared_ptr<Sink>()> sinks_for(std::shared_ptr<ControlClient> client);

}  // namespace prof::recording
