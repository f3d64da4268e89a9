#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/base/json_writer.h"

namespace prof::views {

// The top of a page. Its text may hold any bytes.
struct PageHeading {
  std::string title;
  std::vector<std::string> statement;
  std::vector<std::string> warnings;
  std::vector<std::string> hints;
  std::vector<std::string> alerts;  // to be shown first
};

// Writes the field "heading".
void write_page_heading(JsonWriter& json, const PageHeading& heading, std::string_view key = "heading");

struct PageParts {
  std::string_view kind;  // the body's class
  std::string_view script;
  std::string_view json;
  std::string_view columns;
};

std::string page_document(const PageParts& parts);

// Whether the file is such a document, of this version or an earlier one.
bool is_our_page(const std::string& path);

}  // namespace prof::views
