#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "collector/analysis/quality.h"
#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/cli/commands.h"
#include "collector/profile/reader.h"
#include "collector/views/export.h"
#include "collector/views/gzip.h"
#include "collector/views/page/page.h"

namespace prof {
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
  std::string_view stem = base_name(input);
  if (stem.ends_with(".prof")) stem = stem.substr(0, stem.rfind('.'));
  return fmt::format("{}{}", stem,
                     std::ranges::find(kFormatExtensions, format, &FormatExtension::format)->extension);
}

bool is_one_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

class ExportCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", input_, "The profile");
    options.choice("-f,--format", {"folded", "pprof", "firefox", "speedscope", "svg", "html"}, format_,
                   "The format (default: by the output's extension, or folded)");
    options.output("-o,--output", "OUT", output_, "The file to write, or - for standard output");
    options.selection(selection_);
    options.flag("--signatures", signatures_, "Keep parameter lists in function names");
    options.choice("--prefix", {"process", "thread"}, prefix_,
                   "folded: start each stack with its program's name, or with that and its thread's");
    options.flag("--source", embed_source_, "html: include the source of the sampled functions");
    options.option("--source-dir", "DIR", source_dirs_, "html: look for source files here first");
    options.footer(
        "Extensions: .folded, .pb.gz (pprof), .json (firefox), .speedscope.json, .svg and .html. A further "
        ".gz\n"
        "compresses. Without -o the result goes to standard output, except that on a terminal any format\n"
        "but folded goes to a file named after the profile.\n");
  }

  int run() override {
    const bool names_output =
        !output_ && !format_.empty() && format_ != "folded" && isatty(STDOUT_FILENO) != 0;
    const std::string path = names_output ? usual_output_name(input_, format_) : output_.value_or("-");
    if (format_.empty()) format_ = path == "-" ? "folded" : format_of_output(path);
    if (!prefix_.empty() && format_ != "folded") throw Error("--prefix is only for the folded format");
    if (embed_source_ && format_ != "html") throw Error("--source is only for the html format");
    if (is_one_file(input_, path)) throw Error(path + " is the profile itself: name another output");

    Profile profile = read_profile(input_);
    OutputFile file(path);
    std::optional<Progress> progress;
    if (isatty(file.descriptor().get()) == 0) progress.emplace("writing " + format_);
    const bool selects_nothing = select_samples(profile, selection_).empty();
    if (format_ == "pprof" || path.ends_with(".gz")) {
      GzipOutput compressed(file);
      write(std::move(profile), compressed);
      compressed.finish();
    } else {
      write(std::move(profile), file);
    }
    file.commit();
    progress.reset();
    if (selects_nothing) print_notice("warning: the export holds no samples");
    if (names_output) print_notice("wrote " + path);
    return 0;
  }

 private:
  void write(Profile profile, Output& out) const {
    if (format_ == "html") {
      out.write(profile_page(std::move(profile), {selection_, embed_source_, signatures_, source_dirs_}));
      return;
    }
    ExportOptions options{.metric = selection_.metric, .signatures = signatures_};
    if (prefix_ == "process") options.prefix = ExportOptions::Prefix::process;
    if (prefix_ == "thread") options.prefix = ExportOptions::Prefix::thread;
    const Quality quality = assess_quality(profile);
    for (const auto* lines : {&quality.statement, &quality.warnings, &quality.unprofiled}) {
      options.notes.insert(options.notes.end(), lines->begin(), lines->end());
    }
    narrow(profile, selection_);
    if (selection_.filters())
      options.notes.push_back("Filters kept " + format_count(profile.samples.size(), "sample", "samples"));

    if (format_ == "folded") write_folded(profile, options, out);
    if (format_ == "pprof") write_pprof(profile, options, out);
    if (format_ == "firefox") write_firefox(profile, options, out);
    if (format_ == "speedscope") write_speedscope(profile, options, out);
    if (format_ == "svg") write_svg(profile, options, out);
  }

  std::string input_;
  std::optional<std::string> output_;
  std::string format_;
  std::string prefix_;
  std::vector<std::string> source_dirs_;
  bool embed_source_ = false;
  bool signatures_ = false;
  Selection selection_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace prof
