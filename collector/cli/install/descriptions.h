// The man page and the shell completions, made from the options that the commands declare.
#pragma once

#include "collector/base/output.h"

namespace prof::cli {

void write_manual(Output& out);  // prof(1), in roff
void write_bash_completion(Output& out);
void write_zsh_completion(Output& out);
void write_fish_completion(Output& out);

}  // namespace prof::cli
