// A command line as words, ranked by how much they say about the command. No program is known by name.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

struct CommandWord {
  // The most telling first.
  enum class Kind : uint8_t {
    program,
    source,
    script,  // the start of an argument that has several words, as after "sh -c"
    output,
    file,
    operand,
    setting,  // "--name=value"
    flag,
    temporary,
  };

  std::string_view text;
  std::string_view option;  // before a value that means little alone, as in "--shard 3"
  size_t shown_from = 0;    // past the folders that are left out
  size_t identity = 0;      // a hash, equal for words that mean the same in two commands
  uint32_t position = 0;    // among the words
  uint32_t argument = 0;
  Kind kind = Kind::operand;
  bool is_quoted = false;  // it is one of several in its argument
  bool ends_argument = true;
};

// By the name that it was called. A word refers to the process.
CommandWord program_word(const Process& process);
// That comes first.
std::vector<CommandWord> command_words(const Process& process);

// Some of a command's words, in their order, as safe text. Gaps within an argument are marked.
std::string words_text(std::span<const CommandWord> words);

}  // namespace prof::analysis
