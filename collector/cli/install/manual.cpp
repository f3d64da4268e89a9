#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "collector/cli/help.h"
#include "collector/cli/install/descriptions.h"
#include "collector/launch/settings.h"

namespace prof::cli {
namespace {

constexpr std::string_view kManualOpening = R"(.nh
.ad l
.SH NAME
prof \- sampling profiler for native programs
.SH SYNOPSIS
.B prof
.I COMMAND
.RI [ OPTIONS ]
.br
.B LD_PRELOAD=libprof.so
.I PROGRAM
.SH DESCRIPTION
.B prof
shows where a program and its children spend their time.
The program needs no rebuilding and no frame pointers.
A recording is one self-contained file, which the other commands read on any machine.
.SH COMMANDS
)";

constexpr std::string_view kManualEnvironment = R"(.SH ENVIRONMENT
These steer a recording that is started with
.BR LD_PRELOAD .
)";

constexpr std::string_view kManualClosing = R"(.SH EXAMPLES
.EX
prof record \-o app.prof \-\- ./app
prof symbolize app.prof \-\-debug\-dir ./debug
prof report app.prof
prof view app.prof
prof export app.prof \-o app.html
prof compare \-\-base ./old/app \-\-new ./new/app
.EE
.SH SEE ALSO
The manual in
.IR share/doc/prof ,
below the folder where
.B prof
is installed.
)";

// "\&" keeps a line that starts with a dot from being read as a request.
std::string roff_text(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "'", "\\(aq");
  boost::replace_all(text, "\n", "\n\\&");
  return "\\&" + text;
}

void write_manual_entries(const std::vector<const CLI::Option*>& options, Output& out) {
  for (const CLI::Option* option : options) {
    out.print(".TP\n\\fB{}\\fR", roff_text(fmt::to_string(fmt::join(names_of(*option), ", "))));
    if (!value_name_of(*option).empty()) out.print(" \\fI{}\\fR", roff_text(value_name_of(*option)));
    out.print("\n{}\n", roff_text(description_of(*option)));
  }
}

}  // namespace

void write_manual(Output& out) {
  out.print(".TH PROF 1 \"\" \"prof {}\" \"User Commands\"\n", PROF_VERSION);
  out.write(kManualOpening);
  for (const auto& command : listed_commands()) {
    out.print(".SS {}\n{}\n", roff_text(synopsis_of(*command)), roff_text(command->get_description()));
    write_manual_entries(arguments_of(*command), out);
    write_manual_entries(options_of(*command), out);
    if (!command->get_footer().empty()) out.print(".PP\n.nf\n{}\n.fi\n", roff_text(command->get_footer()));
  }
  out.write(kManualEnvironment);
  for (const launch::SettingVariable& variable : launch::setting_variables()) {
    out.print(".TP\n.B {}\n{}{}.\n", variable.name, roff_text(std::string(variable.help)),
              variable.option.empty() ? "" : roff_text(fmt::format(" ({})", variable.option)));
  }
  out.write(kManualClosing);
}

}  // namespace prof::cli
