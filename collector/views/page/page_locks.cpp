#include "collector/views/page/page_locks.h"

namespace prof::views {

void write_page_locks(JsonWriter& /*json*/, const Profile& /*profile*/, const PageTree& /*tree*/) {}

}  // namespace prof::views
