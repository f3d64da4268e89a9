#include "collector/symbols/paths.h"

#include <filesystem>

namespace prof {

std::string_view base_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view directory_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

std::string join_path(std::string_view directory, std::string_view path) {
  return std::filesystem::path(directory) / path;
}

std::string normalize_path(std::string_view path) { return std::filesystem::path(path).lexically_normal(); }

std::string resolve_links(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::canonical(path, error);
  return error ? path : resolved.string();
}

}  // namespace prof
