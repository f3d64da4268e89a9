#pragma once

#include "collector/base/output.h"
#include "collector/profile/profile.h"
#include "collector/views/printer.h"

namespace prof::views {

void print_info(const Profile& profile, Printer& printer);
void write_info_json(const Profile& profile, Output& out);

}  // namespace prof::views
