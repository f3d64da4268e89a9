#include "collector/views/report/views.h"

namespace prof::views {

void print_commands(const ViewContext& /*view*/) {}

}  // namespace prof::views
