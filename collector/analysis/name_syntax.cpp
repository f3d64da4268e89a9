#include "collector/analysis/name_syntax.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>

namespace prof::analysis {
namespace {

constexpr std::string_view kOpeningBrackets = "<([{";
constexpr std::string_view kClosingBrackets = ">)]}";
// A longer one comes before one that it starts with.
constexpr std::array<std::string_view, 15> kBracketOperators = {
    "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">", ",", " new[]"};

bool is_word_character(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

// The length of the symbol that follows "operator" at this place, or 0.
size_t operator_symbol_at(std::string_view name, size_t at) {
  constexpr std::string_view kOperator = "operator";
  const std::string_view before = name.substr(0, at);
  if (!before.ends_with(kOperator)) return 0;
  if (at > kOperator.size() && is_word_character(name[at - kOperator.size() - 1])) return 0;
  const std::string_view rest = name.substr(at);
  for (const std::string_view symbol : kBracketOperators) {
    if (rest.starts_with(symbol)) return symbol.size();
  }
  return std::min(rest.find_first_not_of("+-*/%^&|~!="), rest.size());
}

bool opens_list(std::string_view name, size_t at, bool follows_operator) {
  if (at == 0) return false;
  const bool follows_name = follows_operator || is_word_character(name[at - 1]);
  const std::string_view rest = name.substr(at);
  if (rest.starts_with('<'))
    return follows_name || name[at - 1] == ']' || (name[at - 1] == ':' && !rest.starts_with("<impl "));
  if (rest.starts_with('(')) return follows_name || name[at - 1] == '>' || name[at - 1] == ']';
  return rest.starts_with('[') && follows_name && !rest.starts_with("[abi:");
}

// Returns the place of the bracket that closes the one at `open`, if one does.
std::optional<size_t> read_items(std::string_view name, size_t open, std::vector<std::string_view>& items) {
  std::string nesting(1, name[open]);
  size_t item = open + 1;
  for (size_t at = item; at < name.size(); ++at) {
    at += operator_symbol_at(name, at);
    if (at == name.size()) break;
    const char character = name[at];
    if (kOpeningBrackets.find(character) != std::string_view::npos) nesting += character;
    if (const size_t kind = kClosingBrackets.find(character); kind != std::string_view::npos) {
      // Within other brackets, '<' and '>' may be comparisons. Rust's "fn() -> T" has an arrow.
      while (character != '>' && nesting.size() > 1 && nesting.back() == '<') nesting.pop_back();
      const bool is_arrow = character == '>' && name.substr(0, at).ends_with(" -");
      if (nesting.back() == kOpeningBrackets[kind] && !is_arrow) nesting.pop_back();
    }
    if (!nesting.empty() && (character != ',' || nesting.size() > 1)) continue;
    std::string_view text = name.substr(item, at - item);
    if (text.starts_with(' ')) text.remove_prefix(1);
    if (text.ends_with(' ')) text.remove_suffix(1);
    items.push_back(text);
    if (nesting.empty()) return at;
    item = at + 1;
  }
  return std::nullopt;
}

}  // namespace

NameParts split_name(std::string_view name) {
  NameParts parts;
  size_t done = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const size_t symbol = operator_symbol_at(name, at);
    at += symbol;
    if (symbol != 0 && name.substr(at).starts_with(" <")) ++at;
    if (at == name.size() || !opens_list(name, at, symbol != 0)) continue;
    std::vector<std::string_view> items;
    const std::optional<size_t> close = read_items(name, at, items);
    if (!close) break;
    if (*close > at + 1) {
      parts.lists.push_back(
          {name.substr(done, at + 1 - done), name.substr(at + 1, *close - at - 1), std::move(items)});
      done = *close;
    }
    at = *close;
  }
  parts.rest = name.substr(done);
  return parts;
}

}  // namespace prof::analysis
