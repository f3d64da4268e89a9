#include <filesystem>

#include "collector/base/text.h"
#include "collector/cli/browser.h"
#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/profile/folder.h"
#include "collector/views/page/document.h"

namespace prof::cli {
namespace {

// A link is somebody's own doing, wherever it leads.
bool is_free_for_page(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::filesystem::file_type type = symlink_status(path, unknown).type();
  return type == std::filesystem::file_type::not_found ||
         (type == std::filesystem::file_type::regular && views::is_our_page(path));
}

bool can_be_written(const std::string& path) {
  try {
    const OutputFile probe(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Beside the profile, if that is possible without harm.
std::optional<std::string> usual_page_path(const std::string& input) {
  std::filesystem::path folder = std::filesystem::path(input).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  for (const char* extension : {".html", ".prof.html"}) {
    const std::filesystem::path path = folder.parent_path() / (profile_stem(input) + extension);
    if (is_free_for_page(path) && can_be_written(path)) return path;
  }
  return std::nullopt;
}

// The page holds source code, so only the user may enter its folder.
std::string private_page_path(const std::string& input) {
  std::string place = environment_value("TMPDIR");
  if (place.empty()) place = "/tmp";
  std::string folder = place + "/prof-view-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw system_error(fmt::format("cannot write a page beside {} or in {}", input, place));
  return fmt::format("{}/{}.html", folder, profile_stem(input));
}

std::string newest_input() {
  const std::optional<std::string> newest = newest_profile_here();
  if (!newest) throw Error("there is no profile here; name one, or make one with prof record -- COMMAND");
  print_notice(*newest == "." ? "showing the segments in this folder"
                              : "showing the newest profile here, " + *newest);
  return *newest;
}

// Returns its absolute path.
std::string write_page(const ExportJob& job, std::optional<std::string> path) {
  if (path && !is_free_for_page(*path)) throw Error(*path + " is not a page of prof's: name another output");
  if (!path) path = usual_page_path(job.input);
  const std::filesystem::path page = std::filesystem::absolute(path ? *path : private_page_path(job.input));
  try {
    if (!write_export(job, page)) print_notice("warning: the page holds no samples");
  } catch (const Error&) {
    if (!path) rmdir(page.parent_path().c_str());
    throw;
  }
  return page;
}

}  // namespace

int view_command(CLI::App& app, const Arguments& arguments) {
  ExportJob job{.format = "html"};
  std::string output;
  bool no_open = false;
  bool no_source = false;
  app.add_option("FILE", job.input, "The profile, or a folder of them (default: the newest here)");
  add_output(app, "-o,--output", "OUT", output, "Where to write the page (default: beside the profile)");
  app.add_flag("--no-open", no_open, "Only write the page");
  app.add_flag("--no-source", no_source, "Leave source code and instructions out of the page");
  add_export_options(app, job);
  app.footer(
      "Prints the page's path, and opens it with $BROWSER or, where there is a display, with xdg-open.\n"
      "The page holds your source code. To make one for others, use prof export.");
  parse_arguments(app, arguments);
  finish_export_options(app, job);
  job.options.embed_source = job.options.embed_assembly = !no_source;
  if (output == "-") throw Error("view writes a file; for standard output, use prof export --format html");
  if (app.count("FILE") == 0) job.input = newest_input();

  const std::string page = write_page(job, output.empty() ? std::nullopt : std::optional(output));
  write_file("-", (isatty(STDOUT_FILENO) != 0 ? terminal_text(page) : page) + "\n");
  try {
    if (!no_open) open_in_browser(page);
  } catch (const Error& error) {
    print_notice(fmt::format("{}, so open that file in a browser yourself", error.what()));
  }
  return 0;
}

}  // namespace prof::cli
