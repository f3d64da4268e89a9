#pragma once

#include <string>

namespace prof::cli {

// Starts the user's browser on the file, in a session of its own and with none of our descriptors. It does
// not wait for the browser to end. Throws Error, with the cause, if there is none to start.
void open_in_browser(const std::string& absolute_path);

}  // namespace prof::cli
