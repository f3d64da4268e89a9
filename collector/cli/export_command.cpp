#include <algorithm>
#include <array>
#include <filesystem>

#include "collector/analysis/memory.h"
#include "collector/base/progress.h"
#include "collector/base/text.h"
#include "collector/cli/commands.h"
#include "collector/profile/folder.h"
#include "collector/views/export.h"
#include "collector/views/gzip.h"
#include "collector/views/page/page.h"

namespace prof::cli {
namespace {

struct FormatExtension {
  std::string_view extension;
  std::string_view format;
};

// The first for a format is its usual one. A longer extension comes before one that it ends with.
constexpr std::array<FormatExtension, 12> kFormatExtensions = {{{".folded", "folded"},
                                                                {".collapsed", "folded"},
                                                                {".txt", "folded"},
                                                                {".pb.gz", "pprof"},
                                                                {".pb", "pprof"},
                                                                {".pprof", "pprof"},
                                                                {".speedscope.json", "speedscope"},
                                                                {".speedscope", "speedscope"},
                                                                {".json", "firefox"},
                                                                {".svg", "svg"},
                                                                {".html", "html"},
                                                                {".htm", "html"}}};

std::string format_of_output(std::string_view path) {
  const std::string_view unzipped = path.ends_with(".gz") ? path.substr(0, path.rfind('.')) : path;
  if (base_name(unzipped) == "speedscope.json") return "speedscope";
  for (const auto& [extension, format] : kFormatExtensions) {
    if (unzipped.ends_with(extension)) return std::string(format);
  }
  throw Error(fmt::format("cannot tell the format from the name {}: give --format", path));
}

std::string usual_output_name(std::string_view input, std::string_view format) {
  std::error_code unknown;
  const std::string path = std::filesystem::is_directory(input, unknown)
                               ? std::filesystem::canonical(input, unknown).string()
                               : std::string(input);
  std::string_view stem = base_name(path);
  if (stem.ends_with(".prof")) stem = stem.substr(0, stem.rfind('.'));
  return fmt::format("{}{}", stem,
                     std::ranges::find(kFormatExtensions, format, &FormatExtension::format)->extension);
}

bool is_one_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::is_regular_file(a, missing) && std::filesystem::equivalent(a, b, missing);
}

// The others merge samples, and so need not hold them.
bool shows_each_sample(const std::string& format) {
  return format == "html" || format == "firefox" || format == "speedscope";
}

// Returns whether any sample was selected.
bool write_export(StreamedProfile input, const std::string& format, const views::ExportOptions& options,
                  Output& out) {
  if (format == "folded") return views::export_folded(std::move(input), options, out) > 0;
  if (format == "svg") return views::export_svg(std::move(input), options, out) > 0;
  if (format == "pprof") return views::export_pprof(input, options, out) > 0;

  Profile& profile = input.profile;
  const bool selects_any = !analysis::select_samples(profile, options.selection).empty();
  if (format == "html") {
    out.write(views::profile_page(std::move(profile), options));
  } else {
    analysis::narrow(profile, options.selection);
    (format == "firefox" ? views::write_firefox : views::write_speedscope)(profile, options, out);
  }
  return selects_any;
}

}  // namespace

int export_command(CLI::App& app, const Arguments& arguments) {
  std::string input;
  std::string path = "-";
  std::string format;
  views::ExportOptions options;
  app.add_option("FILE", input, "The profile, or a folder of them")->required();
  add_choice(app, "-f,--format", {"folded", "pprof", "firefox", "speedscope", "svg", "html"}, format,
             "The format (default: by the output's extension, or folded)");
  add_output(app, "-o,--output", "OUT", path, "The file to write, or - for standard output");
  add_selection(app, options.selection);
  app.add_flag("--signatures", options.signatures, "Keep parameter lists in function names");
  add_choice(app, "--prefix", {"process", "thread"}, options.prefix,
             "folded: start each stack with its process's title or program, or with that and its thread's");
  app.add_flag("--source", options.embed_source, "html: include the source of the sampled functions");
  add_repeated(app, "--source-dir", "DIR", options.source_dirs, "html: look for source files here first");
  app.footer(
      "Extensions: .folded, .pb.gz (pprof), .json (firefox), .speedscope.json, .svg and .html. A further "
      ".gz\n"
      "compresses. Without -o the result goes to standard output, except that on a terminal any format\n"
      "but folded goes to a file named after the profile.");
  parse_arguments(app, arguments);
  const bool names_output =
      app.count("--output") == 0 && !format.empty() && format != "folded" && isatty(STDOUT_FILENO) != 0;
  if (names_output) path = usual_output_name(input, format);
  if (format.empty()) format = path == "-" ? "folded" : format_of_output(path);
  if (!options.prefix.empty() && format != "folded") throw Error("--prefix is only for the folded format");
  if (options.embed_source && format != "html") throw Error("--source is only for the html format");
  if (is_one_file(input, path)) throw Error(path + " is the profile itself: name another output");

  const std::optional<int64_t> last_ns = options.selection.last_ns();
  StreamedProfile profile = shows_each_sample(format)
                                ? StreamedProfile{read_file_or_folder(input, {}, last_ns), {}}
                                : stream_file_or_folder(input, {}, last_ns);
  // One who recorded the heap looks for that first.
  if (format == "html" && app.count("--metric") + app.count("--at") == 0) {
    options.selection.metric =
        analysis::heap_metric_name(profile.profile, HeapMeasure::peak).value_or(options.selection.metric);
  }
  OutputFile file(path);
  std::optional<Progress> progress;
  if (isatty(file.descriptor().get()) == 0) progress.emplace("writing " + format);
  bool selects_any = false;
  if (format == "pprof" || path.ends_with(".gz")) {
    views::GzipOutput compressed(file);
    selects_any = write_export(std::move(profile), format, options, compressed);
    compressed.finish();
  } else {
    selects_any = write_export(std::move(profile), format, options, file);
  }
  file.commit();
  progress.reset();
  if (!selects_any) print_notice("warning: the export holds no samples");
  if (names_output) print_notice("wrote " + path);
  return 0;
}

}  // namespace prof::cli
