#pragma once

#include "collector/base/output.h"
#include "collector/profile/streamed_profile.h"
#include "collector/views/printer.h"

namespace prof::views {

void print_info(ProfileSource source, Printer& printer, const std::string& path = "FILE");
void write_info_json(ProfileSource source, Output& out);

}  // namespace prof::views
