#include "collector/views/page/document.h"

#include <map>

#include "collector/base/regular_file.h"
#include "collector/base/text.h"
#include "collector/views/page/assets.h"

namespace prof::views {

void write_page_heading(JsonWriter& json, const PageHeading& heading, std::string_view key) {
  json.key(key).begin_object().field("title", terminal_text(heading.title));
  json.key("alerts").array(heading.alerts, terminal_text);
  json.key("statement").array(heading.statement, terminal_text);
  json.key("warnings").array(heading.warnings, terminal_text);
  json.key("hints").array(heading.hints, terminal_text);
  json.end_object();
}

// One pass over the template, so that a name which looks like a placeholder is never taken for one.
std::string page_document(const PageParts& parts) {
  const std::map<std::string_view, std::string_view> contents = {{"kind", parts.kind},
                                                                 {"style", kPageStyle},
                                                                 {"script", parts.script},
                                                                 {"json", parts.json},
                                                                 {"columns", parts.columns}};
  std::string page;
  std::string_view rest = kPageTemplate;
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const size_t close = rest.find("}}", open);
    page.append(rest.substr(0, open)).append(contents.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  return page.append(rest);
}

bool is_our_page(const std::string& path) {
  constexpr size_t kHeadBytes = 1024;
  const std::string head = read_file_range(open_regular_file(path), 0, kHeadBytes);
  return head.starts_with("<!doctype html>") && head.find("default-src 'none'") != std::string::npos &&
         head.find("<title>prof</title>") != std::string::npos;
}

}  // namespace prof::views
