#include "collector/base/progress.h"
#include "collector/cli/commands.h"
#include "collector/profile/folder.h"
#include "collector/views/report.h"

namespace prof::cli {

int report_command(CLI::App& app, const Arguments& arguments) {
  std::string path;
  std::string sort;
  views::ReportOptions report;
  app.add_option("FILE", path, "The profile, or a folder of them")->required();
  app.add_flag("--tree", report.tree, "Show the call tree");
  app.add_flag("--fold-recursion", report.fold_recursion,
               "In the tree, count a recursive call as the first one (implies --tree)");
  add_value(app, "--callers", "FUNCTION", report.callers, "Show who calls a function, and what it calls");
  add_value(app, "--source", "FUNCTION", report.source,
            "Show a function's or a script's source with the time per line");
  add_value(app, "--asm", "FUNCTION", report.assembly,
            "Show a function's instructions with their time, between its source lines");
  app.add_flag("--commands", report.commands,
               "Show the tree of commands, each with its time and how it ended");
  add_value(app, "--group-by", "WHAT", report.group_by,
            "Show the time per process, program, thread, module or label:KEY");
  app.add_flag("--locks", report.locks,
               "Show the lines that wait for locks, and their callers (implies --metric wall)");
  app.add_flag("--spans", report.spans, "Show the spans and marks made with prof.h");
  app.add_flag("--growth", report.growth,
               "Show the call paths whose live heap keeps growing (implies --metric peak)");
  add_selection(app, report.selection);
  add_choice(app, "--sort", {"self", "total"}, sort, "The order of the functions (default: self)");
  add_value(app, "-n,--limit", "ROWS", report.limit, "The length of a list, or 0 for all (default: 25)");
  add_value(app, "--min-percent", "PERCENT", report.min_percent,
            "Leave lighter calls out of a tree (default: 0.5)");
  add_value(app, "--depth", "FRAMES", report.depth,
            "The depth of the tree, callers or lock paths, or 0 for all (default: all, 8, 12)");
  app.add_flag("--signatures", report.signatures, "Show parameter lists, which tells overloads apart");
  add_repeated(app, "--source-dir", "DIR", report.source_dirs,
               "Look here first for source files, and for binaries that have moved");
  app.footer(
      "With no view named, lists the hottest functions. A NAME or FUNCTION matches the names that equal it,\n"
      "or else those that contain it; '*' is a wildcard. A script's file, such as job.py, stands for its\n"
      "functions, and job.py:9 for the one that starts there. Filters may be repeated.\n\n"
      "Examples:\n"
      "  prof report app.prof --own-code\n"
      "  prof report app.prof --tree --thread worker\n"
      "  prof report app.prof --callers malloc\n"
      "  prof report build.prof --commands\n"
      "  prof report job.prof --source job.py\n"
      "  prof report app.prof --metric peak --tree\n"
      "  prof report app.prof --metric wall --hide-idle --group-by label:request");
  parse_arguments(app, arguments);
  if (const double percent = report.min_percent.value_or(0); percent < 0 || percent > 100)
    throw Error("--min-percent must be from 0 to 100");
  report.tree = report.tree || report.fold_recursion;
  report.sort_by_total = sort == "total";
  if (report.locks && report.selection.metric == "cpu") report.selection.metric = "wall";
  const bool chose_metric = app.count("--metric") + app.count("--at") != 0;
  if (report.growth && report.selection.metric == "cpu") report.selection.metric = "peak";
  if (!chose_metric) report.overview_of = path;

  const StreamedProfile profile =
      stream_file_or_folder(path, {.shows_warnings = true}, report.selection.last_ns());
  // The report is buffered, so that an error or the progress line cannot land in the middle of it.
  StringOutput text;
  {
    const Progress progress("analysing " + path);
    views::Printer printer(text, views::report_terminal(Terminal::of(STDOUT_FILENO), report.selection));
    views::print_report(profile, report, printer);
  }
  write_file("-", text.text());
  return 0;
}

}  // namespace prof::cli
