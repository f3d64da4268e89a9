#include "tests/support/leftovers.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <functional>

#include "collector/base/error.h"

namespace prof::test {
namespace {

bool link_starts_with(const std::string& link, const std::string& prefix) {
  std::array<char, PATH_MAX> target{};
  return readlink(link.c_str(), target.data(), target.size() - 1) > 0 &&
         std::string_view(target.data()).starts_with(prefix);
}

bool has_file_open(const std::string& process, const std::string& prefix) {
  const std::string folder = process + "/fd/";
  const auto descriptors = names_in(folder);
  return std::any_of(descriptors.begin(), descriptors.end(),
                     [&](const auto& name) { return link_starts_with(folder + name, prefix); });
}

bool file_mentions(const std::string& file, const std::string& text) {
  try {
    return read_text(file).find(text) != std::string::npos;
  } catch (const Error&) {
    return false;  // the process has ended, or is another user's
  }
}

std::vector<pid_t> processes_where(const std::function<bool(const std::string&)>& matches) {
  std::vector<pid_t> found;
  for (const auto& name : names_in("/proc")) {
    if (name.find_first_not_of("0123456789") == std::string::npos && matches("/proc/" + name)) {
      found.push_back(std::stoi(name));
    }
  }
  return found;
}

}  // namespace

std::vector<pid_t> processes_using(const TempFolder& folder) {
  return processes_where([&](const std::string& process) {
    return link_starts_with(process + "/cwd", folder.path()) || has_file_open(process, folder.path()) ||
           file_mentions(process + "/cmdline", folder.path());
  });
}

std::vector<pid_t> processes_holding(const std::string& path_prefix) {
  return processes_where([&](const std::string& process) { return has_file_open(process, path_prefix); });
}

}  // namespace prof::test
