#include "collector/symbols/jit/runtime_names.h"

#include <optional>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/symbols/demangle.h"

namespace prof::symbols {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Takes ":123" off the end of the text.
std::optional<uint32_t> take_trailing_number(std::string_view& text) {
  const size_t colon = text.rfind(':');
  uint32_t number = 0;
  if (colon == kNowhere || !parse_number(text.substr(colon + 1), number)) return std::nullopt;
  text = text.substr(0, colon);
  return number;
}

// "JS:*fib /app/main.js:3:13", where the mark after the colon is the tier.
std::optional<Function> parse_v8_name(std::string_view text) {
  const std::string_view kind = text.substr(0, text.find(':'));
  if (kind != "JS" && kind != "LazyCompile" && kind != "Function" && kind != "Script" && kind != "Eval" &&
      kind != "InterpretedFunction") {
    return std::nullopt;
  }
  const auto column = take_trailing_number(text);
  const auto line = take_trailing_number(text);
  if (!column || text.size() <= kind.size()) return std::nullopt;
  text.remove_prefix(kind.size() + 1);
  if (text.find_first_of("*^~+") == 0) text.remove_prefix(1);
  if (text.starts_with('\'')) text.remove_prefix(1);  // specialised for its context

  // Both parts may hold spaces: "get size /my app/main.js".
  size_t space = std::min(text.find(" /"), text.find(" file:"));
  if (space == kNowhere) space = text.rfind(' ');
  if (space == kNowhere) return std::nullopt;
  Function function{.name = std::string(text.substr(0, space)),
                    .file = std::string(text.substr(space + 1)),
                    .line = line.value_or(*column)};
  if (function.name.empty()) {
    function.name =
        "(anonymous " + std::string(base_name(function.file)) + ":" + std::to_string(function.line) + ")";
  }
  return function;
}

// "py::Parser.feed:/app/main.py"
std::optional<Function> parse_cpython_name(std::string_view text) {
  constexpr std::string_view kPrefix = "py::";
  const size_t colon = text.starts_with(kPrefix) ? text.find(':', kPrefix.size()) : kNowhere;
  if (colon == kNowhere) return std::nullopt;
  return Function{.name = std::string(text.substr(0, colon)), .file = std::string(text.substr(colon + 1))};
}

// "instance int64 [app] Shop.Cart::Total(int32)[OptimizedTier1]", where the last part is the tier.
std::optional<Function> parse_dotnet_name(std::string_view text) {
  const size_t method = text.find("::");
  const size_t assembly_end = method != kNowhere ? text.rfind("] ", method) : kNowhere;
  const size_t parameters = text.find('(', method);
  const size_t end = text.rfind(')');
  if (assembly_end == kNowhere || parameters == kNowhere || end == kNowhere || end < parameters ||
      text.rfind(" [", assembly_end) == kNowhere) {
    return std::nullopt;
  }
  const size_t name = assembly_end + 2;
  return Function{.name = std::string(text.substr(name, parameters - name)),
                  .signature = std::string(text.substr(name, end + 1 - name))};
}

// "long app.Main.fib(int, long)"
std::optional<Function> parse_hotspot_name(std::string_view text) {
  const size_t space = text.find(' ');
  const size_t parameters = text.find('(');
  if (!text.ends_with(')') || parameters == kNowhere || space > parameters) return std::nullopt;
  const std::string_view name = text.substr(space + 1, parameters - space - 1);
  if (name.find('.') == kNowhere || name.find(' ') != kNowhere) return std::nullopt;
  return Function{.name = std::string(name), .signature = std::string(text)};
}

}  // namespace

Function parse_runtime_name(std::string_view text) {
  for (const auto parse : {parse_v8_name, parse_cpython_name, parse_dotnet_name, parse_hotspot_name}) {
    if (auto function = parse(text)) return std::move(*function);
  }
  return {.name = std::string(without_clone_suffix(text, Language::unknown))};
}

}  // namespace prof::symbols
