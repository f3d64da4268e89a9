#include <filesystem>

#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/profile/export_names.h"

namespace prof::cli {
namespace {

std::string format_of_output(const std::string& path) {
  if (const std::optional<std::string> format = export_format_of(path)) return *format;
  throw Error(fmt::format("cannot tell the format from the name {}: give --format", path));
}

bool is_one_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::is_regular_file(a, missing) && std::filesystem::equivalent(a, b, missing);
}

void refuse_unsuited_options(const CLI::App& app, const std::string& format) {
  if (app.count("--prefix") != 0 && format != "folded") throw Error("--prefix is only for the folded format");
  for (const char* option : {"--source", "--asm"}) {
    if (app.count(option) != 0 && format != "html")
      throw Error(fmt::format("{} is only for the html format", option));
  }
  if (format == "html" || format == "svg" || format == "folded") return;
  for (const char* option : {"--own-code", "--own", "--library", "--hide-inlined", "--merge-templates"}) {
    if (app.count(option) != 0)
      throw Error(fmt::format("{} is only for the html, svg and folded formats", option));
  }
}

}  // namespace

int export_command(CLI::App& app, const Arguments& arguments) {
  ExportJob job;
  std::string path = "-";
  std::string& format = job.format;
  app.add_option("FILE", job.input, "The profile, or a folder of them")->required();
  add_choice(app, "-f,--format", {"folded", "pprof", "firefox", "speedscope", "svg", "html"}, format,
             "The format (default: by the output's extension, or folded)");
  add_output(app, "-o,--output", "OUT", path, "The file to write, or - for standard output");
  add_export_options(app, job);
  add_choice(app, "--prefix", {"process", "thread"}, job.options.prefix,
             "folded: start each stack with its process's title or program, or with that and its thread's");
  app.add_flag("--source", job.options.embed_source, "html: include the source of the sampled functions");
  app.add_flag("--asm", job.options.embed_assembly,
               "html: include the instructions of the hottest functions");
  app.footer(
      "Extensions: .folded, .pb.gz (pprof), .json (firefox), .speedscope.json, .svg and .html. A further "
      ".gz\n"
      "compresses. Without -o the result goes to standard output, except that on a terminal any format\n"
      "but folded goes to a file named after the profile.");
  parse_arguments(app, arguments);
  finish_export_options(app, job);
  const bool names_output =
      app.count("--output") == 0 && !format.empty() && format != "folded" && isatty(STDOUT_FILENO) != 0;
  if (names_output) path = profile_stem(job.input).append(usual_extension(format));
  if (format.empty()) format = path == "-" ? "folded" : format_of_output(path);
  refuse_unsuited_options(app, format);
  if (is_one_file(job.input, path)) throw Error(path + " is the profile itself: name another output");

  if (!write_export(std::move(job), path)) print_notice("warning: the export holds no samples");
  if (names_output) print_notice("wrote " + path);
  return 0;
}

}  // namespace prof::cli
