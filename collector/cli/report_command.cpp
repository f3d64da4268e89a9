#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/cli/commands.h"
#include "collector/profile/reader.h"
#include "collector/views/report.h"

namespace prof {
namespace {

class ReportCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", path_, "The profile");
    options.flag("--tree", report_.tree, "Show the call tree");
    options.option("--callers", "FUNCTION", report_.callers, "Show who calls a function, and what it calls");
    options.option("--source", "FUNCTION", report_.source, "Show a function's source with the time per line");
    options.option("--group-by", "WHAT", report_.group_by,
                   "Show the time per process, program, thread, module or label:KEY");
    options.flag("--locks", report_.locks, "Show waits for locks by call path (implies --metric wall)");
    options.flag("--spans", report_.spans, "Show the spans and marks made with prof.h");
    options.selection(report_.selection);
    options.choice("--sort", {"self", "total"}, sort_, "The order of the functions (default: self)");
    options.option("-n,--limit", "ROWS", report_.limit, "The length of a list, or 0 for all (default: 25)");
    options.option("--min-percent", "PERCENT", report_.min_percent,
                   "Leave lighter calls out of a tree (default: 0.5)");
    options.option("--depth", "FRAMES", report_.depth,
                   "The depth of the tree, callers or lock paths, or 0 for all (default: all, 8, 12)");
    options.flag("--signatures", report_.signatures, "Show parameter lists, which tells overloads apart");
    options.option("--source-dir", "DIR", report_.source_dirs, "Look for source files here first");
    options.footer(
        "With no view named, lists the hottest functions. A NAME or FUNCTION matches the names that equal "
        "it,\n"
        "or else those that contain it; '*' is a wildcard. Filters may be repeated.\n\n"
        "Examples:\n"
        "  prof report app.prof --tree --thread worker\n"
        "  prof report app.prof --callers malloc\n"
        "  prof report app.prof --metric wall --hide-idle --group-by label:request\n");
  }

  int run() override {
    if (report_.min_percent < 0 || report_.min_percent > 100)
      throw Error("--min-percent must be from 0 to 100");
    report_.sort_by_total = sort_ == "total";
    if (report_.locks) report_.selection.metric = "wall";
    const Profile profile = read_profile(path_, {.shows_warnings = true});

    // Held back, so that an error or the progress line does not land in the middle of it.
    StringOutput text;
    {
      const Progress progress("analysing " + path_);
      Printer printer(text, Terminal::of(STDOUT_FILENO));
      print_report(profile, report_, printer);
    }
    write_file("-", text.text());
    return 0;
  }

 private:
  std::string path_;
  std::string sort_;
  ReportOptions report_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace prof
