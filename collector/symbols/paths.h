#pragma once

#include <string>
#include <string_view>

namespace prof {

std::string_view base_name_of(std::string_view path);
std::string_view directory_of(std::string_view path);

// `path` itself, if it is absolute.
std::string join_path(std::string_view directory, std::string_view path);

// Removes "." and ".." where the text allows, without looking at the disk.
std::string normalize_path(std::string_view path);

// `path` itself, if it does not exist.
std::string resolve_links(const std::string& path);

}  // namespace prof
