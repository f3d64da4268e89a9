#include "collector/base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

namespace prof::inline base {
namespace {

constexpr std::string_view kReplacementCharacter = "\xef\xbf\xbd";

// A code point, or one byte of invalid UTF-8 with its value as the code.
struct Character {
  std::string_view bytes;
  int32_t code = 0;
  bool valid = false;
};

template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    int32_t code = 0;
    const ssize_t length = utf8proc_iterate(bytes, std::ssize(text), &code);
    const Character character =
        length > 0 ? Character{text.substr(0, length), code, true} : Character{text.substr(0, 1), *bytes};
    visit(character);
    text.remove_prefix(character.bytes.size());
  }
}

bool is_control(int32_t code) { return code < 0x20 || (code >= 0x7f && code <= 0x9f); }

// Line separators, direction overrides, and the two non-characters that XML forbids.
bool is_disruptive(int32_t code) {
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0xfffe ||
         code == 0xffff;
}

// Replaces each of the `special` characters with spell(character).
template <class Spell>
std::string respell(std::string_view text, std::string_view special, Spell spell) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) == std::string_view::npos) {
      result += c;
    } else {
      result += spell(c);
    }
  }
  return result;
}

std::string percent_encoded(char c) { return fmt::format("%{:02X}", static_cast<int>(c)); }

std::string cut_out(std::string_view safe_text, size_t columns, bool keeps_tail) {
  const size_t width = display_width(safe_text);
  if (width <= columns) return std::string(safe_text);
  constexpr std::string_view kDots = "...";
  if (columns <= kDots.size()) return std::string(kDots.substr(0, columns));
  const size_t tail_columns = keeps_tail ? (columns - kDots.size()) / 2 : 0;
  const size_t head_columns = columns - kDots.size() - tail_columns;
  std::string head;
  std::string tail;
  size_t column = 0;
  for_each_character(safe_text, [&](const Character& c) {
    if (keeps_tail && column >= width - tail_columns) tail += c.bytes;
    column += utf8proc_charwidth(c.code);
    if (column <= head_columns) head += c.bytes;
  });
  return head.append(kDots).append(tail);
}

}  // namespace

std::string terminal_text(std::string_view text) {
  std::string result;
  for_each_character(text, [&](const Character& c) {
    // CI runners obey "##[" anywhere in a line.
    const bool opens_command = c.code == '[' && result.ends_with("##");
    if (c.code == '\n') {
      result += "\\n";
    } else if (!c.valid || is_control(c.code) || opens_command) {
      result += fmt::format("\\x{:02x}", c.code);
    } else if (is_disruptive(c.code)) {
      result += fmt::format("\\u{:04x}", c.code);
    } else {
      result += c.bytes;
    }
  });
  return result;
}

std::string log_line(std::string_view text) {
  std::string line = terminal_text(text);
  const size_t start = line.find_first_not_of(' ');
  if (start != std::string::npos && line.compare(start, 2, "::") == 0) line.replace(start, 1, "\\x3a");
  return line;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for_each_character(text, [&](const Character& c) {
    if (!c.valid) {
      result += kReplacementCharacter;
    } else if (c.code == '"' || c.code == '\\') {
      result += '\\';
      result += c.bytes;
    } else if (is_control(c.code) || is_disruptive(c.code) || c.code == '<' ||
               (c.code == '[' && result.ends_with("##"))) {
      result += fmt::format("\\u{:04x}", c.code);
    } else {
      result += c.bytes;
    }
  });
  result += '"';
  return result;
}

std::string xml_text(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  constexpr std::array kEntities = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
  return respell(terminal_text(text), kSpecial, [&](char c) { return kEntities[kSpecial.find(c)]; });
}

std::string markdown_text(std::string_view text) {
  return respell(terminal_text(text), "\\`*_[]<>&|~#!$@", [](char c) {
    const bool markup = c == '<' || c == '>' || c == '&';
    return markup ? xml_text({&c, 1}) : std::string{'\\', c};
  });
}

std::string github_message(std::string_view text) {
  return respell(terminal_text(text), "%", percent_encoded);
}

std::string github_property(std::string_view text) {
  return respell(terminal_text(text), "%:,", percent_encoded);
}

size_t display_width(std::string_view safe_text) {
  size_t width = 0;
  for_each_character(safe_text, [&](const Character& c) { width += utf8proc_charwidth(c.code); });
  return width;
}

std::string fit_width(std::string_view safe_text, size_t columns) {
  return cut_out(safe_text, columns, true);
}

std::string cut_end(std::string_view safe_text, size_t columns) { return cut_out(safe_text, columns, false); }

std::vector<std::string> wrap_words(std::string_view safe_text, size_t columns) {
  std::vector<std::string> lines;
  size_t line_width = 0;
  while (!safe_text.empty()) {
    std::string_view word = safe_text.substr(0, safe_text.find(' '));
    // A command in backquotes stays on one line, so that it can be copied.
    if (const size_t close = safe_text.substr(0, columns / 2).find('`', 1);
        word.starts_with('`') && close != std::string_view::npos)
      word = safe_text.substr(0, safe_text.find(' ', close));
    safe_text.remove_prefix(std::min(word.size() + 1, safe_text.size()));
    line_width += 1 + display_width(word);
    if (lines.empty() || (columns != 0 && line_width > columns)) {
      lines.emplace_back(word);
      line_width = display_width(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string shell_words(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=:,./@%").find(c) != std::string_view::npos;
  };
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), is_plain);
    line += plain ? word : fmt::format("'{}'", respell(word, "'", [](char) { return "'\\''"; }));
  }
  return line;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> last = row;
  std::vector<size_t> before_last = row;
  for (size_t i = 0; i < from.size(); ++i) {
    std::swap(before_last, last);
    std::swap(last, row);
    row[0] = i + 1;
    for (size_t j = 0; j < to.size(); ++j) {
      row[j + 1] = std::min({last[j] + (from[i] == to[j] ? 0 : 1), last[j + 1] + 1, row[j] + 1});
      if (i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j])
        row[j + 1] = std::min(row[j + 1], before_last[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace prof::inline base
