#pragma once

#include <stdexcept>
#include <string>

namespace prof::inline base {

// A failure whose message is one line that names the cause, fit to show to the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// "what: " followed by the text for the present errno.
Error system_error(const std::string& what);

}  // namespace prof::inline base
