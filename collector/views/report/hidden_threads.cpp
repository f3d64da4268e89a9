#include "collector/views/report/views.h"

namespace prof::views {

void print_hidden_threads(const ViewContext& /*view*/) {}

}  // namespace prof::views
