#include "collector/analysis/scripts.h"

#include <algorithm>
#include <array>

#include "collector/analysis/frames.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

constexpr std::array<std::string_view, 5> kPackageFolders = {
    "/site-packages/", "/dist-packages/", "/site_ruby/", "/vendor_ruby/", "/bundler/gems/"};
constexpr std::array<std::string_view, 7> kStandardFolders = {
    "/lib/python3",     "/lib64/python3", "/lib/ruby/", "/lib64/ruby/",
    "-linux-gnu/ruby/", "/share/ruby/",   "/rubygems/"};

// An installed gem's folder has a version, as in gems/rake-13.0.6. A project's own folder of gems has none.
bool is_in_gem(std::string_view file) {
  constexpr std::string_view kGems = "/gems/";
  for (size_t at = file.find(kGems); at != std::string_view::npos; at = file.find(kGems, at + 1)) {
    const std::string_view rest = file.substr(at + kGems.size());
    const std::string_view folder = rest.substr(0, rest.find('/'));
    if (folder.size() < rest.size() && folder.find('-') < folder.find_last_of("0123456789") &&
        folder.find('.') != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

// "encoder.py" does not say which library it is of. Those of no library lie in a folder such as python3.11.
bool needs_its_folder(std::string_view file, std::string_view with_folder) {
  if (with_folder.ends_with("/__init__.py")) return true;
  const std::string_view folder = with_folder.substr(0, with_folder.find('/'));
  return owner_of_script(file) != ScriptOwner::user && folder != "lib" && !folder.ends_with("_ruby") &&
         folder.find_first_of(".-") == std::string_view::npos;
}

}  // namespace

bool has_scripts(const Profile& profile) { return std::ranges::any_of(profile.functions, is_script); }

bool is_file_name(std::string_view file) {
  return !file.empty() && file != "-e" && file != "-" && !(file.starts_with('<') && file.ends_with('>')) &&
         !(file.starts_with('(') && file.ends_with(')'));
}

ScriptOwner owner_of_script(std::string_view file) {
  const auto is_in = [&](std::string_view folder) { return file.find(folder) != std::string_view::npos; };
  if (!is_file_name(file)) return ScriptOwner::runtime;
  if (std::ranges::any_of(kPackageFolders, is_in) || is_in_gem(file)) return ScriptOwner::package;
  return std::ranges::any_of(kStandardFolders, is_in) ? ScriptOwner::runtime : ScriptOwner::user;
}

std::vector<std::string> script_endings(std::string_view file) {
  std::vector<std::string> endings = is_file_name(file) ? path_endings(file) : std::vector<std::string>();
  if (endings.empty()) {
    endings.emplace_back(file);
    if (const size_t slash = file.find('/'); slash != std::string_view::npos) {
      const std::string_view lead = file.substr(0, file.find_last_of(" :", slash) + 1);
      endings.insert(endings.begin(), std::string(lead).append(base_name(file)));
    }
    return endings;
  }
  if (endings.size() > 1 && needs_its_folder(file, endings[1])) endings.erase(endings.begin());
  return endings;
}

bool is_in_script(const Function& function, std::string_view pattern) {
  if (pattern.starts_with("./")) pattern.remove_prefix(2);
  const std::string_view file = function.file;
  return is_script(function) && !pattern.empty() && file.ends_with(pattern) &&
         (file.size() == pattern.size() || file[file.size() - pattern.size() - 1] == '/');
}

bool is_at_place(const Function& function, std::string_view pattern) {
  const size_t colon = pattern.rfind(':');
  return colon != std::string_view::npos && is_in_script(function, pattern.substr(0, colon)) &&
         pattern.substr(colon + 1) == std::to_string(function.line);
}

}  // namespace prof::analysis
