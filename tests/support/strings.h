#pragma once

#include <string>
#include <vector>

namespace prof::test {

// The pieces between separators; a final separator starts no further piece.
std::vector<std::string> split_at(const std::string& text, char separator);

size_t occurrences(const std::string& text, const std::string& part);

}  // namespace prof::test
