#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "collector/base/error.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

constexpr fs::perms kUsableByAll =
    fs::perms::group_read | fs::perms::group_exec | fs::perms::others_read | fs::perms::others_exec;

void make_folders_above(const fs::path& file) {
  if (fs::exists(file.parent_path())) return;
  make_folders_above(file.parent_path());
  fs::create_directory(file.parent_path());
  fs::permissions(file.parent_path(), kUsableByAll, fs::perm_options::add);
}

}  // namespace

// Not in TMPDIR, which other users often cannot enter.
TempFolder::TempFolder() : path_("/tmp/prof-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw system_error("cannot make a temporary folder");
  fs::permissions(path_, fs::perms::all);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::write(const std::string& name, const std::string& contents) const {
  std::string file = *this / name;
  make_folders_above(file);
  if (!(std::ofstream(file, std::ios::binary) << contents << std::flush)) {
    throw system_error("cannot write " + file);
  }
  fs::permissions(file, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  return file;
}

std::string TempFolder::copy(const std::string& source, const std::string& name) const {
  std::string file = *this / (name.empty() ? fs::path(source).filename().string() : name);
  make_folders_above(file);
  fs::copy_file(source, file, fs::copy_options::overwrite_existing);
  fs::permissions(file, kUsableByAll, fs::perm_options::add);
  return file;
}

std::string read_text(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw system_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

bool file_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string source_path(const std::string& relative) { return PROF_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return PROF_BINARY_DIR "/" + relative; }
std::string workload_path(const std::string& name) { return build_path("tests/workloads/" + name); }

}  // namespace prof::test
