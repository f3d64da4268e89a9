#include "collector/base/error.h"

#include <cerrno>
#include <system_error>

namespace prof::inline base {

Error system_error(const std::string& what) {
  const int code = errno;
  return Error{what + ": " + std::generic_category().message(code)};
}

}  // namespace prof::inline base
