#pragma once

#include <cstdint>
#include <iterator>
#include <string>

namespace prof::views {

// Packs the page's tables of numbers for ColumnReader in web/payload.js. Stored by column they deflate to
// a few bytes a sample, and the browser reads them straight into typed arrays.
class ColumnWriter {
 public:
  // A column of project(row). Negative numbers become zero.
  template <class Rows, class Project>
  void amounts(const Rows& rows, Project project) {
    put(std::size(rows));
    for (const auto& row : rows) {
      const int64_t amount = project(row);
      put(amount < 0 ? 0 : static_cast<uint64_t>(amount));
    }
  }

  // The same for indexes. Adding one wraps kNone to zero, which the page reads as -1.
  template <class Rows, class Project>
  void indexes(const Rows& rows, Project project) {
    amounts(rows, [&](const auto& row) { return static_cast<uint32_t>(project(row)) + 1U; });
  }

  // Gzipped, then in base 64 without padding, which the browser's atob() does not need.
  std::string packed() const;

 private:
  void put(uint64_t number);

  std::string bytes_;
};

}  // namespace prof::views
