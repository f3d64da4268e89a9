#include "collector/cli/install/manual.h"

namespace prof {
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

constexpr std::string_view kManualClosing = R"(.SH ENVIRONMENT
These steer a recording that is started with
.BR LD_PRELOAD .
.TP
.B PROF_OUTPUT
The file to write.
.TP
.B PROF_FREQUENCY
Samples for each second of CPU time.
.TP
.B PROF_CLOCK
.B auto
or
.BR timer .
.TP
.B PROF_WALL
1 records waiting as well as CPU time.
.TP
.B PROF_DEBUG
1 says on standard error why a process is not profiled.
.SH EXAMPLES
.EX
prof record \-o app.prof \-\- ./app
prof report app.prof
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
std::string roff_text(const std::string& text) {
  const std::string escaped = replaced(replaced(replaced(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
  return "\\&" + replaced(escaped, "\n", "\n\\&");
}

std::string synopsis_of(const ListedCommand& command) {
  std::string text = "prof " + command.name + (command.options.empty() ? "" : " [OPTIONS]");
  for (const ListedParameter& option : command.options) {
    if (option.required) text += " " + option.names.back() + " " + option.value_name;
  }
  for (const ListedParameter& argument : command.arguments) {
    const std::string name = argument.names[0] + (argument.repeats ? "..." : "");
    text += argument.required ? " " + name : " [" + name + "]";
  }
  return text + (command.runs_program ? " -- PROGRAM [ARGUMENTS]" : "");
}

void write_manual_entries(const std::vector<ListedParameter>& parameters, Output& out) {
  for (const ListedParameter& parameter : parameters) {
    out.print(".TP\n\\fB{}\\fR", roff_text(joined(parameter.names, ", ")));
    if (!parameter.value_name.empty()) out.print(" \\fI{}\\fR", roff_text(parameter.value_name));
    out.print("\n{}\n", roff_text(parameter.help));
  }
}

}  // namespace

void write_manual(const std::vector<ListedCommand>& commands, Output& out) {
  out.print(".TH PROF 1 \"\" \"prof {}\" \"User Commands\"\n", PROF_MANUAL_VERSION);
  out.write(kManualOpening);
  for (const ListedCommand& command : commands) {
    out.print(".SS {}\n{}\n", roff_text(synopsis_of(command)), roff_text(command.description));
    write_manual_entries(command.arguments, out);
    write_manual_entries(command.options, out);
    if (!command.footer.empty()) out.print(".PP\n.nf\n{}\n.fi\n", roff_text(command.footer));
  }
  out.write(kManualClosing);
}

}  // namespace prof
