// Takes its input as a whole .prof file if it starts like one, and otherwise as the message of one chunk.
#include <optional>

#include "collector/profile/reader.h"
#include "collector/views/report.h"
#include "tests/views/every_output.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  std::optional<prof::Profile> profile;
  try {
    profile = bytes.starts_with("\x89P") ? prof::parse_profile(bytes, "input")
                                         : prof::test::profile_of_message(bytes);
  } catch (const prof::Error&) {
    return 0;
  }
  prof::StringOutput out;
  prof::test::write_every_output(*profile, out);
  return 0;
}
