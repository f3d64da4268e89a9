#include "collector/analysis/command_words.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "collector/analysis/frames.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

using WordKind = CommandWord::Kind;

constexpr size_t kLongestWholeScript = 32;
constexpr size_t kWidestWord = 72;
constexpr std::string_view kBlanks = " \t\n";

// A compiler's command names the source among files made from it: x.o, x.d, x.c.o.d.
constexpr auto kSourceExtensions = std::to_array<std::string_view>(
    {"c",   "cc",  "cpp", "cxx", "c++",   "C",  "m",  "mm", "cu",   "S",   "f",
     "f90", "F90", "adb", "zig", "swift", "rs", "go", "hs", "java", "kt",  "cs",
     "ml",  "py",  "rb",  "js",  "mjs",   "ts", "sh", "pl", "lua",  "php", "t"});

bool is_alphanumeric(unsigned char c) { return std::isalnum(c) != 0; }

// Empty for a number such as 1.5, and for a name such as ".cpp".
std::string_view extension_of(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == 0 || dot == std::string_view::npos || dot + 1 == name.size()) return {};
  return std::isalpha(static_cast<unsigned char>(name[dot + 1])) != 0 ? name.substr(dot + 1) : "";
}

// The names that gcc, mktemp and Python make up, also as the value of a setting.
bool names_temporary_file(std::string_view word) {
  constexpr size_t kRandomLetters = 6;
  if (word == "/dev/null") return true;
  if (!word.starts_with('/') && word.find("=/") == std::string_view::npos) return false;
  const std::string_view name = base_name(word);
  const std::string_view stem = name.substr(0, name.find('.'));
  if (name.starts_with("tmp")) return name.size() >= 4 + kRandomLetters && (stem == "tmp" || stem == name);
  if (!stem.starts_with("cc") || stem.size() != 2 + kRandomLetters) return false;
  return std::ranges::all_of(stem, is_alphanumeric) &&
         (word.substr(0, word.size() - name.size()).ends_with("/tmp/") ||
          std::ranges::any_of(stem, [](unsigned char c) { return std::islower(c) == 0; }));
}

WordKind kind_of_word(std::string_view word, std::string_view previous) {
  if (names_temporary_file(word)) return WordKind::temporary;
  if (word.find('=') != std::string_view::npos) return WordKind::setting;
  if (word.starts_with('-') ||
      std::ranges::none_of(word, [](char c) { return is_alphanumeric(c) || (c & 0x80) != 0; }))
    return WordKind::flag;
  if (previous == "-o") return WordKind::output;
  const std::string_view extension = extension_of(base_name(word));
  if (extension.empty()) return WordKind::operand;
  // gcc derives x.cpp.cpp from the name of the object x.cpp.o.
  if (word.substr(0, word.size() - extension.size() - 1)
          .ends_with(word.substr(word.size() - extension.size() - 1)))
    return WordKind::file;
  return std::ranges::count(kSourceExtensions, extension) != 0 ? WordKind::source : WordKind::file;
}

size_t start_of_base_name(std::string_view path) {
  const size_t last = path.find_last_not_of('/');
  return last == std::string_view::npos ? 0 : path.rfind('/', last) + 1;
}

// The slashes of "Suite/Test.Case/3" and "s/a/b/" are not those of a path.
bool is_surely_path(std::string_view word) {
  return word.starts_with('/') || word.starts_with("./") || word.starts_with("../") ||
         !extension_of(base_name(word)).empty();
}

bool takes_value(std::string_view word) {
  return word.starts_with('-') && word.find('=') == std::string_view::npos;
}

CommandWord plain_word(std::string_view text, std::string_view previous) {
  CommandWord word{.text = text, .kind = kind_of_word(text, previous)};
  word.identity = std::hash<std::string_view>()(text);
  if (word.kind > WordKind::operand) return word;
  if (is_surely_path(text)) word.shown_from = start_of_base_name(text);
  if (word.kind == WordKind::operand) word.identity += 31 * std::hash<std::string_view>()(previous);
  if (takes_value(previous) && extension_of(base_name(text)).empty()) word.option = previous;
  return word;
}

// An option's value or a path may have spaces too.
bool is_one_word(std::string_view text, std::string_view previous) {
  const auto has = [&](char blank) { return text.find(blank) != std::string_view::npos; };
  return text.starts_with('-') || std::ranges::none_of(kBlanks, has) ||
         (text.starts_with('/') && text.find(" -") == std::string_view::npos && previous != "-c");
}

void add_script_words(std::string_view script, std::string_view previous, std::vector<CommandWord>& words) {
  const size_t first = words.size();
  const std::string_view option = takes_value(previous) ? previous : "";
  if (script.size() <= kLongestWholeScript)
    words.push_back({script, {}, 0, std::hash<std::string_view>()(script)});
  for (size_t start = script.find_first_not_of(kBlanks);
       script.size() > kLongestWholeScript && start != std::string_view::npos;) {
    const size_t end = script.find_first_of(kBlanks, start);
    const std::string_view text = script.substr(start, end - start);
    words.push_back(plain_word(text, std::exchange(previous, text)));
    words.back().ends_argument = false;
    start = script.find_first_not_of(kBlanks, end);
  }
  if (words.size() == first) return;
  for (CommandWord& word : std::span(words).subspan(first)) word.is_quoted = true;
  words[first].kind = WordKind::script;
  words[first].option = option;
  words.back().ends_argument = true;
}

std::string shown_word(std::string_view text) {
  // Cut first, since an argument may have 128 KB.
  constexpr size_t kMostBytes = 8 * kWidestWord;
  if (text.size() <= 2 * kMostBytes) return fit_width(terminal_text(text), kWidestWord);
  return shown_word(std::string(text.substr(0, kMostBytes)).append(text.substr(text.size() - kMostBytes)));
}

}  // namespace

// The file's name may be one that nobody typed: x86_64-linux-gnu-as, python3.11. Its folders tell two
// programs that were both called as "./test" apart.
CommandWord program_word(const Process& process) {
  const std::string_view called =
      process.arguments.empty() ? "" : std::string_view(process.arguments.front());
  std::string_view text = base_name(called);
  if (text.empty() || called.starts_with("/proc/")) text = process_name(process);
  if (text != called && text == base_name(process.path)) text = process.path;
  return {.text = text, .shown_from = start_of_base_name(text), .kind = WordKind::program};
}

std::vector<CommandWord> command_words(const Process& process) {
  std::vector<CommandWord> words = {program_word(process)};
  words.reserve(process.arguments.size());
  for (uint32_t argument = 1; argument < process.arguments.size(); ++argument) {
    const std::string_view text = process.arguments[argument];
    const std::string_view previous = argument > 1 ? std::string_view(process.arguments[argument - 1]) : "";
    const size_t first = words.size();
    if (is_one_word(text, previous)) {
      words.push_back(plain_word(text, previous));
    } else {
      add_script_words(text, previous, words);
    }
    for (size_t position = first; position < words.size(); ++position) {
      words[position].position = static_cast<uint32_t>(position);
      words[position].argument = argument;
    }
  }
  return words;
}

std::string words_text(std::span<const CommandWord> words) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    const CommandWord& word = words[i];
    const bool opens = i == 0 || words[i - 1].argument != word.argument;
    const bool closes = i + 1 == words.size() || words[i + 1].argument != word.argument;
    const bool shows_option = !word.option.empty() && words[i - 1].text.data() != word.option.data();
    const bool is_option_inside = shows_option && word.is_quoted && word.kind != WordKind::script;
    const bool follows_gap = i > 0 && words[i - 1].position + (is_option_inside ? 2 : 1) < word.position;
    if (i > 0) text += ' ';
    if (shows_option && !is_option_inside) text += shown_word(word.option) + ' ';
    if (word.is_quoted && opens) text += '\'';
    if (word.is_quoted && word.kind != WordKind::script && (opens || follows_gap)) text += "… ";
    if (is_option_inside) text += shown_word(word.option) + ' ';
    text += shown_word(word.text.substr(word.shown_from));
    if (word.is_quoted && closes) text += word.ends_argument ? "'" : " …'";
  }
  return text;
}

}  // namespace prof::analysis
