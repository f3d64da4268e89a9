#include "collector/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace prof {
namespace {

constexpr std::string_view kReplacementCharacter = "\xef\xbf\xbd";

// A code point, or a single byte that starts none.
struct Character {
  std::string_view bytes;
  uint32_t code = 0;
  bool valid = false;
};

Character first_character(std::string_view text) {
  const uint32_t lead = static_cast<unsigned char>(text.front());
  const Character single{text.substr(0, 1), lead, lead < 0x80};
  if (lead < 0xc2 || lead > 0xf4) return single;
  const size_t length = size_t{2} + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return single;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return single;
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<uint32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeastOfLength[length] || code > 0x10ffff || surrogate) return single;
  return {text.substr(0, length), code, true};
}

template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(character);
    text.remove_prefix(character.bytes.size());
  }
}

bool is_control(uint32_t code) { return code < 0x20 || (code >= 0x7f && code <= 0x9f); }

// Line separators, direction overrides, and the two non-characters that XML forbids.
bool is_disruptive(uint32_t code) {
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0xfffe ||
         code == 0xffff;
}

// The common ranges only, so that the result does not depend on the locale.
size_t columns_of(uint32_t code) {
  const auto within = [code](uint32_t first, uint32_t last) { return code >= first && code <= last; };
  if (within(0x300, 0x36f) || within(0x200b, 0x200f) || within(0xfe00, 0xfe0f)) return 0;
  const bool wide = within(0x1100, 0x115f) || within(0x2e80, 0xa4cf) || within(0xac00, 0xd7a3) ||
                    within(0xf900, 0xfaff) || within(0xff00, 0xff60) || within(0x1f300, 0x1faff) ||
                    within(0x20000, 0x3fffd);
  return wide ? 2 : 1;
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

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string result;
  for_each_character(text, [&](const Character& c) { result += c.valid ? c.bytes : kReplacementCharacter; });
  return result;
}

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
  return respell(terminal_text(text), "<>&\"'", [](char c) -> std::string {
    switch (c) {
      case '<':
        return "&lt;";
      case '>':
        return "&gt;";
      case '&':
        return "&amp;";
      case '"':
        return "&quot;";
      default:
        return "&#39;";
    }
  });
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
  for_each_character(safe_text, [&](const Character& c) { width += columns_of(c.code); });
  return width;
}

std::string fit_width(std::string_view safe_text, size_t columns) {
  const size_t width = display_width(safe_text);
  if (width <= columns) return std::string(safe_text);
  constexpr std::string_view kEllipsis = "...";
  if (columns <= kEllipsis.size()) return std::string(kEllipsis.substr(0, columns));
  const size_t tail_columns = (columns - kEllipsis.size()) / 2;
  const size_t head_columns = columns - kEllipsis.size() - tail_columns;
  std::string head;
  std::string tail;
  size_t column = 0;
  for_each_character(safe_text, [&](const Character& c) {
    if (column >= width - tail_columns) tail += c.bytes;
    column += columns_of(c.code);
    if (column <= head_columns) head += c.bytes;
  });
  return head.append(kEllipsis).append(tail);
}

std::vector<std::string> wrap_words(std::string_view safe_text, size_t columns) {
  std::vector<std::string> lines;
  size_t line_width = 0;
  while (!safe_text.empty()) {
    const std::string_view word = safe_text.substr(0, safe_text.find(' '));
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
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+=:,./@%").find(c) != std::string_view::npos;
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
  for (const char character : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (character == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace prof
