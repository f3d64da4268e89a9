// Names from a profiled program may hold any bytes. These functions escape them for each medium.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace prof::inline base {

// One line of valid UTF-8: control characters, direction overrides and invalid bytes are spelled out
// ("\n", "\x1b", "\u202e"). The functions for XML, Markdown and annotations apply this first.
std::string terminal_text(std::string_view text);

// terminal_text for a line of a CI log, where text that looks like a workflow command would be obeyed.
std::string log_line(std::string_view text);

// A quoted JSON string that is also safe inside an HTML <script> element. Invalid bytes become U+FFFD.
std::string json_string(std::string_view text);

// For the content of an XML or HTML element, or a quoted attribute.
std::string xml_text(std::string_view text);

// For Markdown prose or a table cell (not for a code span).
std::string markdown_text(std::string_view text);

// For "::warning title=PROPERTY::MESSAGE".
std::string github_message(std::string_view text);
std::string github_property(std::string_view text);

// The terminal columns that a result of terminal_text takes, in any locale.
size_t display_width(std::string_view safe_text);

// Replaces the middle of text that is wider than `columns` with "...".
std::string fit_width(std::string_view safe_text, size_t columns);

// The same for its end.
std::string cut_end(std::string_view safe_text, size_t columns);

// Breaks text at spaces into lines of at most `columns`, where its words allow. 0 is no limit.
std::vector<std::string> wrap_words(std::string_view safe_text, size_t columns);

// The words joined by spaces, each quoted where a shell would need it.
std::string shell_words(const std::vector<std::string>& words);

// How many characters must be inserted, deleted, replaced or swapped with the next. The cost is the product
// of the lengths.
size_t edit_distance(std::string_view from, std::string_view to);

// What follows the last slash.
std::string_view base_name(std::string_view path);

}  // namespace prof::inline base
