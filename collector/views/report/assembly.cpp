#include "collector/views/report/views.h"

namespace prof::views {

void print_assembly(const ViewContext& /*view*/, const std::string& /*pattern*/) {}

}  // namespace prof::views
