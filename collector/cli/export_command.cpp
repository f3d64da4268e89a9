#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/base/terminal.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/cli/commands.h"
#include "collector/output/export.h"
#include "collector/output/gzip.h"
#include "collector/page/page.h"
#include "collector/profile/quality.h"
#include "collector/profile/reader.h"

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
    options.option("-o,--output", "OUT", output_, "The file to write, or - for standard output");
    options.selection(selection_);
    options.flag("--signatures", export_.signatures, "Keep parameter lists in function names");
    options.choice("--prefix", {"process", "thread"}, prefix_,
                   "folded: start each stack with its program's name, or with that and its thread's");
    options.flag("--embed-source", embed_source_, "html: include the source of the sampled functions");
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
    if (embed_source_ && format_ != "html") throw Error("--embed-source is only for the html format");
    if (is_one_file(input_, path)) throw Error(path + " is the profile itself: name another output");

    Profile profile = read_profile(input_);
    OutputFile file(path);
    std::optional<Progress> progress;
    if (isatty(file.descriptor().get()) == 0) progress.emplace("writing " + format_);
    const bool selects_nothing = select_from(profile);
    if (format_ == "pprof" || path.ends_with(".gz")) {
      GzipOutput compressed(file);
      write(profile, compressed);
      compressed.finish();
    } else {
      write(profile, file);
    }
    file.commit();
    progress.reset();
    if (selects_nothing) print_notice("warning: the export holds no samples");
    if (names_output) print_notice("wrote " + path);
    return 0;
  }

 private:
  // Narrows the profile, and notes how far the whole could be trusted. True if no sample is left.
  bool select_from(Profile& profile) {
    const Quality quality = assess_quality(profile);
    for (const auto* lines : {&quality.statement, &quality.warnings, &quality.unprofiled}) {
      export_.notes.insert(export_.notes.end(), lines->begin(), lines->end());
    }
    export_.metric = selection_.metric;
    if (!prefix_.empty())
      export_.prefix = prefix_ == "process" ? ExportOptions::Prefix::process : ExportOptions::Prefix::thread;

    Selection selection = selection_;
    if (format_ == "html" && profile.summary.wall) selection.metric = Metric::wall;  // the page has both
    narrow(profile, selection);
    if (selection.filters()) {
      export_.notes.push_back(fmt::format("Filters kept {} of the recording's {} samples",
                                          format_count(profile.samples.size()),
                                          format_count(quality.samples + quality.wait_samples)));
      // The page assesses what it is given, and the kernel's count is for the whole.
      profile.summary.warnings.push_back(export_.notes.back());
      profile.summary.cpu_ns = 0;
    }
    return profile.samples.empty();
  }

  void write(const Profile& profile, Output& out) const {
    if (format_ == "folded") write_folded(profile, export_, out);
    if (format_ == "pprof") write_pprof(profile, export_, out);
    if (format_ == "firefox") write_firefox(profile, export_, out);
    if (format_ == "speedscope") write_speedscope(profile, export_, out);
    if (format_ == "svg") write_svg(profile, export_, out);
    if (format_ == "html") {
      out.write(profile_page(profile, {.wall = export_.metric == Metric::wall,
                                       .embed_source = embed_source_,
                                       .signatures = export_.signatures}));
    }
  }

  std::string input_;
  std::optional<std::string> output_;
  std::string format_;
  std::string prefix_;
  bool embed_source_ = false;
  Selection selection_;
  ExportOptions export_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace prof
