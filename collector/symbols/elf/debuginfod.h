#pragma once

#include <string>
#include <vector>

#include "collector/base/descriptor.h"

namespace prof {

struct DownloadedDebugFile {
  Descriptor file;  // invalid if no server has it
  std::string path;
};

// Asks the servers in DEBUGINFOD_URLS, and waits for the answer. Nothing else here uses the network.
DownloadedDebugFile download_debug_file(const std::string& build_id, std::vector<std::string>& warnings);

}  // namespace prof
