#include "collector/symbols/languages/manglings.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "collector/symbols/bounded_demangler.h"
#include "collector/symbols/languages/libiberty.h"

namespace prof::symbols {
namespace {

constexpr std::string_view kFortranCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_$.";

std::string with_replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

// The number that the text starts with, in exactly so many digits.
std::optional<uint32_t> hex_prefix(std::string_view text, size_t digits) {
  uint32_t value = 0;
  if (text.size() < digits) return std::nullopt;
  const char* end = text.data() + digits;
  return std::from_chars(text.data(), end, value, 16).ptr == end ? std::optional(value) : std::nullopt;
}

// The size of the group in parentheses that the text starts with. Template arguments can be quoted text.
size_t d_group_size(std::string_view text) {
  int depth = 0;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote != 0) {
      if (text[i] == quote) quote = 0;
    } else if (text[i] == '"' || text[i] == '\'') {
      quote = text[i];
    } else if (text[i] == '(') {
      ++depth;
    } else if (text[i] == ')' && --depth == 0) {
      return i + 1;
    }
  }
  return text.size();
}

// Each part of a signature is NAME, then perhaps !(ARGUMENTS), then perhaps (PARAMETERS) and attributes.
std::string d_name_in(std::string_view signature) {
  const auto take = [&signature](size_t size) {
    const std::string_view taken = signature.substr(0, size);
    signature.remove_prefix(taken.size());
    return taken;
  };
  std::string name;
  std::string_view template_name;
  for (; !signature.empty(); take(1)) {
    const std::string_view part = take(signature.find_first_of(".!("));
    const std::string_view arguments = signature.starts_with('!') ? take(d_group_size(signature)) : "";
    const std::string_view parameters = signature.starts_with('(') ? take(d_group_size(signature)) : "";
    take(signature.find('.'));
    // The source of twice!(long).twice says the name once.
    if (part != template_name || !arguments.empty()) {
      name.append(name.empty() ? "" : ".").append(part).append(arguments);
      if (parameters == "(this)") name.append(parameters);  // a postblit, and no constructor
    }
    template_name = arguments.empty() ? "" : part;
  }
  return name;
}

// A capital marks each part: module, submodule, host function, block, and last the procedure.
std::optional<std::string> flang_name(std::string_view parts) {
  std::string name;
  while (!parts.empty() && std::string_view("MSFBP").find(parts[0]) != std::string::npos) {
    const char kind = parts[0];
    const std::string_view part = parts.substr(1, parts.find_first_not_of(kFortranCharacters, 1) - 1);
    parts.remove_prefix(1 + part.size());
    if (kind != 'B' && !part.empty()) name.append(name.empty() ? "" : "::").append(part);
    if (kind == 'P' && !part.empty()) return name.append(parts);
  }
  return std::nullopt;
}

// A block without a name, such as "B_7", is no part of the names within it.
std::string without_ada_blocks(std::string_view symbol) {
  std::string text(symbol);
  for (size_t at = 0; (at = text.find("__B_", at)) != std::string::npos;) {
    const size_t end = text.find_first_not_of("0123456789", at + 4);
    if (end == std::string::npos || text.compare(end, 2, "__") != 0) break;
    text.erase(at, end - at);
  }
  return text;
}

}  // namespace

bool is_d_symbol(std::string_view symbol) {
  return symbol.starts_with("_D") && (symbol == "_Dmain" || is_number(symbol.substr(2, 1)) ||
                                      symbol.starts_with("_DTi") || symbol.starts_with("_DThn"));
}

Function d_function(std::string_view symbol) {
  const auto demangled = [](std::string text) {
    return run_demangler(dlang_demangle, std::move(text), DMGL_NO_OPTS);
  };
  // A thunk is "_DTi16_D3geo..." from gdc and "_DThn16_3geo..." from ldc. It counts as its target.
  std::string target(symbol);
  if (symbol.starts_with("_DT")) {
    const std::string_view rest = symbol.substr(symbol.find('_', 1) + 1);
    target = fmt::format("_{}{}", rest.starts_with('D') ? "" : "D", rest);
  }
  auto signature = demangled(target);
  // libiberty reads a parameter that is "scope return", but not one that is "return scope".
  if (!signature) signature = demangled(with_replaced(target, "NkM", "MNk"));
  std::string name = d_name_in(signature.value_or(""));
  if (!signature || name.empty()) return {.name = std::string(symbol)};
  if (name == *signature) signature->clear();
  return {.name = std::move(name), .signature = std::move(*signature)};
}

std::optional<std::string> fortran_name(std::string_view symbol) {
  if (symbol.starts_with("_Q")) return flang_name(symbol.substr(2));
  constexpr std::string_view kMark = "_MOD_";
  const size_t mark = symbol.starts_with("__") ? symbol.find(kMark, 2) : std::string::npos;
  if (mark == std::string::npos) return std::nullopt;
  const std::string_view module = symbol.substr(2, mark - 2);
  const std::string_view procedure = symbol.substr(mark + kMark.size());
  if (!made_of(module, kFortranCharacters) || !made_of(procedure.substr(0, 1), kFortranCharacters))
    return std::nullopt;
  return fmt::format("{}::{}", module, procedure);
}

std::optional<Function> zig_instance(std::string_view symbol) {
  constexpr std::string_view kMark = "__anon_";
  const size_t mark = symbol.rfind(kMark);
  if (mark == std::string::npos || symbol.find('.') > mark || !is_number(symbol.substr(mark + kMark.size())))
    return std::nullopt;
  return Function{.name = std::string(symbol.substr(0, mark)), .signature = std::string(symbol)};
}

Function ada_function(std::string_view symbol) {
  std::string text = without_ada_blocks(symbol);
  std::string overload;
  if (const size_t at = text.rfind("__");
      at != std::string::npos && at > 0 && is_number(text.substr(at + 2))) {
    overload = text.substr(at + 2);
    text.resize(at);
  }
  if (text.size() > 2 && text.ends_with("TB")) text.insert(text.size() - 1, "K");  // a task type's body

  // libiberty has room for one attribute such as 'Output, at the end, and overruns its buffer on several.
  constexpr std::array kStreamAttributes = {"SR_", "SW_", "SI_", "SO_"};
  const bool is_safe = std::ranges::none_of(
      kStreamAttributes, [&](const char* each) { return text.find(each) != std::string::npos; });
  auto name = is_safe ? run_demangler(ada_demangle, text, DMGL_NO_OPTS) : std::nullopt;
  // It refuses the many subprograms that the compiler makes up, such as geo__meshIP.
  if (!name || name->starts_with('<')) name = text.starts_with('_') ? text : with_replaced(text, "__", ".");
  return {.name = *name, .signature = overload.empty() ? "" : *name + "#" + overload};
}

std::string gccgo_name(std::string_view symbol) {
  constexpr std::string_view kCodes = "_0123456789abc";
  constexpr std::string_view kMeanings = "_./*,{}[]()\" ;";
  std::string name;
  for (size_t i = 0; i < symbol.size(); ++i) {
    const char code = symbol[i] == '_' && i + 1 < symbol.size() ? symbol[i + 1] : '\0';
    const size_t digits = code == 'x' ? 2 : code == 'u' ? 4 : code == 'U' ? 8 : 0;
    const auto character = digits != 0 ? hex_prefix(symbol.substr(i + 2), digits) : std::nullopt;
    if (character) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(*character), bytes.data());
      name.append(bytes.begin(), bytes.begin() + size);
      i += 1 + digits;
    } else if (const size_t known = kCodes.find(code); known != std::string::npos) {
      name += kMeanings[known];
      ++i;
    } else {
      name += symbol[i];
    }
  }
  return name;
}

std::string modula2_name(std::string_view symbol, std::string_view module) {
  std::string name(symbol);
  if (symbol.starts_with(module) && symbol.substr(module.size()).starts_with('_')) name[module.size()] = '.';
  return name;
}

std::string objc_name(std::string_view symbol, std::string_view class_name) {
  const std::string_view rest = symbol.substr(std::string_view("_i_").size() + class_name.size() + 1);
  const size_t category_size = rest.find('_');
  if (category_size == std::string::npos) return std::string(symbol);
  std::string selector(rest.substr(category_size + 1));
  // Colons became underscores. A selector that has any ends with one, and never starts with one.
  if (const size_t start = selector.find_first_not_of('_');
      start != std::string::npos && selector.ends_with('_'))
    std::replace(selector.begin() + static_cast<ptrdiff_t>(start), selector.end(), '_', ':');
  const std::string category = category_size == 0 ? "" : fmt::format("({})", rest.substr(0, category_size));
  return fmt::format("{}[{}{} {}]", symbol[1] == 'i' ? '-' : '+', class_name, category, selector);
}

std::string ocaml_name(std::string_view symbol, size_t unit_size) {
  constexpr size_t kPrefixSize = std::string_view("caml").size();
  std::string name = with_replaced(symbol.substr(kPrefixSize, unit_size - kPrefixSize), "__", ".") + ".";
  std::string_view rest = symbol.substr(unit_size);
  // Where the separator is "$", an escaped character starts with two of them, and elsewhere with one.
  const std::string_view escape = rest.starts_with('$') ? "$$" : "$";
  for (rest.remove_prefix(rest.starts_with("__") ? 2 : 1); !rest.empty();) {
    const auto character =
        rest.starts_with(escape) ? hex_prefix(rest.substr(escape.size()), 2) : std::nullopt;
    name += character ? static_cast<char>(*character) : rest[0];
    rest.remove_prefix(character ? escape.size() + 2 : 1);
  }
  return name;
}

}  // namespace prof::symbols
