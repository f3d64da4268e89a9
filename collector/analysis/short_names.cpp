#include "collector/analysis/short_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_map>

#include "collector/analysis/name_syntax.h"
#include "collector/base/interner.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

constexpr size_t kWidestShortName = 80;  // leaves room for the figures and the module in 160 columns
// These are read at a glance, and so stay whole.
constexpr size_t kLongestWholeName = 48;
constexpr size_t kLongestWholeArgument = 16;
constexpr size_t kLongestWholeList = 8;
// Each level reads the names again. Those that differ only further in get numbers.
constexpr uint32_t kDeepestArgument = 24;

template <class TextOf>
std::string respell_lists(const NameParts& parts, TextOf text_of) {
  std::string text;
  for (size_t list = 0; list < parts.lists.size(); ++list)
    text.append(parts.lists[list].before).append(text_of(list));
  return text.append(parts.rest);
}

std::string_view outline_of(const NameList& list) {
  return list.text.size() <= kLongestWholeList ? list.text : kEllipsis;
}

// Appends the text, so that one ellipsis stands for all that is left out in a row.
void append_item(std::string& list, std::string_view separator, std::string_view text) {
  if (list.ends_with(kEllipsis) && text.starts_with(kEllipsis)) {
    list += text.substr(kEllipsis.size());
  } else {
    list.append(list.empty() ? "" : separator).append(text);
  }
}

// A name, and those of its items that are shown.
struct Draft {
  NameParts parts;
  std::map<std::pair<size_t, size_t>, std::string> shown;  // by list and item

  std::string_view item(size_t list, size_t index) const {
    const std::vector<std::string_view>& items = parts.lists[list].items;
    return index < items.size() ? items[index] : "";
  }

  std::string text() const {
    return respell_lists(parts, [&](size_t list) {
      if (outline_of(parts.lists[list]) != kEllipsis) return std::string(parts.lists[list].text);
      std::string items;
      for (size_t index = 0; index < parts.lists[list].items.size(); ++index) {
        const auto found = shown.find({list, index});
        append_item(items, ", ", found == shown.end() ? kEllipsis : found->second);
      }
      return items;
    });
  }

  // Only what is shown, without the names around it.
  std::string gist() const {
    std::string gist(kEllipsis);
    for (const auto& [place, text] : shown) {
      append_item(gist, "", text);
      append_item(gist, "", kEllipsis);
    }
    return gist;
  }
};

// Names that look alike so far.
using Lookalikes = std::vector<Draft*>;

enum class NameRole : uint8_t { function, parameter, argument };
std::vector<std::string> shorten(std::span<const std::string_view> names, NameRole role, uint32_t depth);

// Shows an item if it tells some of the names apart or is a parameter, and adds those still alike to `left`.
// NOLINTNEXTLINE(misc-no-recursion): kDeepestArgument bounds it
void show_item(const Lookalikes& drafts, size_t list, size_t index, NameRole role, uint32_t depth,
               std::vector<Lookalikes>& left) {
  Interner<std::string_view> values;
  std::vector<Lookalikes> by_value;
  for (Draft* draft : drafts) {
    const uint32_t value = values.id(draft->item(list, index));
    by_value.resize(values.size());
    by_value[value].push_back(draft);
  }
  if (values.size() > 1 || role == NameRole::parameter) {
    const std::vector<std::string> texts = shorten(values.values(), role, depth + 1);
    for (size_t value = 0; value < texts.size(); ++value) {
      for (Draft* draft : by_value[value]) draft->shown[{list, index}] = texts[value];
    }
  }
  std::ranges::move(by_value, std::back_inserter(left));
}

// NOLINTNEXTLINE(misc-no-recursion)
void tell_lookalikes_apart(const Lookalikes& all, NameRole role, uint32_t depth) {
  const NameParts& outline = all.front()->parts;
  std::vector<Lookalikes> groups = {all};
  for (size_t list = 0; list < outline.lists.size(); ++list) {
    // A signature was asked for, unlike that of the function around a lambda.
    const bool is_signature = role == NameRole::function && list + 1 == outline.lists.size() &&
                              outline.lists[list].is_of_parameters() &&
                              outline.rest.find_first_of(":#") == std::string_view::npos;
    std::vector<Lookalikes> done;
    for (size_t index = 0; !groups.empty(); ++index) {
      const auto has_item = [&](const Draft* draft) { return index < draft->parts.lists[list].items.size(); };
      for (Lookalikes& group : std::exchange(groups, {})) {
        if ((group.size() > 1 || is_signature) && std::ranges::any_of(group, has_item)) {
          show_item(group, list, index, is_signature ? NameRole::parameter : NameRole::argument, depth,
                    groups);
        } else {
          done.push_back(std::move(group));
        }
      }
    }
    groups = std::move(done);
  }
}

// The names differ from each other.
// NOLINTNEXTLINE(misc-no-recursion)
std::vector<std::string> shorten(std::span<const std::string_view> names, NameRole role, uint32_t depth) {
  std::vector<std::string> texts(names.begin(), names.end());
  std::vector<Draft> drafts(names.size());
  std::map<std::pair<size_t, std::string>, Lookalikes> by_outline;
  for (size_t i = 0; i < names.size(); ++i) {
    const NameParts& parts = drafts[i].parts = split_name(names[i]);
    if (parts.lists.empty()) continue;
    const std::string outline =
        respell_lists(parts, [&](size_t list) { return outline_of(parts.lists[list]); });
    by_outline[{parts.lists.size(), outline}].push_back(&drafts[i]);
  }
  const size_t longest_whole = role == NameRole::function ? kLongestWholeName : kLongestWholeArgument;
  for (const auto& [outline, group] : by_outline) {
    if (depth < kDeepestArgument) tell_lookalikes_apart(group, role, depth);
    // A wrapper that all the arguments have says nothing.
    const bool is_wrapper = role == NameRole::argument && group.size() == names.size();
    for (const Draft* draft : group) {
      std::string& text = texts[draft - drafts.data()];
      if (text.size() > longest_whole) text = is_wrapper ? draft->gist() : draft->text();
    }
  }
  return texts;
}

// "map<string, Row>::at" for "map<std::string, app::Row>::at".
std::string without_inner_namespaces(std::string_view name) {
  const NameParts parts = split_name(name);
  return respell_lists(parts, [&](size_t list) {
    std::string text;
    for (const char character : parts.lists[list].text) {
      text += character;
      if (!text.ends_with("::")) continue;
      const auto word = std::find_if(text.rbegin() + 2, text.rend(), [](unsigned char each) {
        return std::isalnum(each) == 0 && each != '_';
      });
      if (word != text.rbegin() + 2) text.erase(word.base(), text.end());
    }
    return text;
  });
}

// Where the outermost scope ends, or npos. As in Python, a dot ends one unless it is in a file's name.
size_t end_of_outer_scope(std::string_view name) {
  size_t nesting = 0;
  for (size_t at = 0; at + 2 < name.size(); ++at) {
    const char character = name[at];
    if (character == '<' || character == '(' || character == '{') ++nesting;
    if ((character == '>' || character == ')' || character == '}') && nesting > 0) --nesting;
    if (nesting > 0) continue;
    if (name.substr(at).starts_with("::")) return at + 2;
    if (character == ' ' || character == '[' || name.substr(at).starts_with(".so")) break;
    if (character == '.' && at > 0) return at + 1;
  }
  return std::string_view::npos;
}

}  // namespace

std::vector<std::string> short_names(std::span<const std::string_view> names) {
  Interner<std::string_view> distinct;
  std::vector<uint32_t> ids;
  ids.reserve(names.size());
  for (const std::string_view name : names) ids.push_back(distinct.id(name));
  std::vector<std::string> texts = shorten(distinct.values(), NameRole::function, 0);

  // Those that are still alike get numbers, in the order of their whole names.
  constexpr size_t kRoomForNumber = 6;
  std::unordered_map<std::string, std::vector<uint32_t>> by_text;
  for (uint32_t id = 0; id < texts.size(); ++id) {
    const std::string safe = terminal_text(texts[id]);
    constexpr size_t kWidest = kWidestShortName - kRoomForNumber;
    if (safe.size() > kWidest && display_width(safe) > kWidest) texts[id] = fit_name(safe, kWidest);
    if (texts[id].find(kEllipsis) != std::string::npos || texts[id] != distinct[id])
      by_text[texts[id]].push_back(id);
  }
  for (auto& [text, alike] : by_text) {
    std::ranges::sort(alike, {}, [&](uint32_t id) { return distinct[id]; });
    for (size_t i = 0; alike.size() > 1 && i < alike.size(); ++i)
      texts[alike[i]] += fmt::format(" #{}", i + 1);
  }
  std::vector<std::string> shortened;
  shortened.reserve(ids.size());
  for (const uint32_t id : ids) shortened.push_back(texts[id]);
  return shortened;
}

std::string template_name(std::string_view name) {
  const NameParts parts = split_name(name);
  if (std::ranges::all_of(parts.lists, &NameList::is_of_parameters)) return std::string(name);
  return respell_lists(parts, [](size_t) { return kEllipsis; });
}

std::string without_template_arguments(std::string_view name) {
  const NameParts parts = split_name(name);
  std::string text;
  bool drops_bracket = false;
  for (const NameList& list : parts.lists) {
    text += list.before.substr(drops_bracket ? 1 : 0);
    drops_bracket = !list.is_of_parameters();
    if (drops_bracket) text.pop_back();
    if (drops_bracket && text.ends_with(' ')) text.pop_back();  // of "operator< <int>"
    if (!drops_bracket) text += list.text;
  }
  return text.append(parts.rest.substr(drops_bracket ? 1 : 0));
}

std::string fit_name(std::string_view safe_name, size_t columns) {
  if (display_width(safe_name) <= columns) return std::string(safe_name);
  std::string name = without_inner_namespaces(safe_name);
  size_t width = display_width(name);
  if (width <= columns) return name;
  std::string_view rest = name;
  // A method's class is worth more than the middle of its name.
  while (width + 1 > columns) {
    const size_t end = end_of_outer_scope(rest);
    if (end == std::string_view::npos) break;
    const size_t left = width - display_width(rest.substr(0, end));
    if (2 * left < columns) break;
    rest.remove_prefix(end);
    width = left;
  }
  const bool has_all_scopes = rest.size() == name.size() || rest.starts_with(kEllipsis);
  return fit_width(std::string(has_all_scopes ? "" : kEllipsis).append(rest), columns);
}

}  // namespace prof::analysis
