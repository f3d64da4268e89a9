#pragma once

#include "collector/launch/remote.h"

namespace prof::remote {

// A launch::OpenRemote.
std::unique_ptr<launch::Remote> open_remote(const launch::RemoteSettings& settings,
                                            const std::string& program, uint64_t session_name);

}  // namespace prof::remote
