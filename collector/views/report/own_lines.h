#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/views/report/views.h"

namespace prof::views {

// The lines of the user's own code, each with the time of the library code that it calls.
class OwnLines {
 public:
  explicit OwnLines(const ViewContext& view);

  // Whether most of the selection is library code, which named functions of the user's called.
  bool library_dominates() const { return 2 * charged_to_named_ > view_.tree.whole; }
  // Such as "83.1% of the time is in library code".
  std::string library_share() const;
  // What --own-code did with the samples, or why it could do nothing.
  std::string explanation() const;

  size_t size() const { return lines_.size(); }
  Table table(size_t rows) const;

 private:
  // A function stands in for its code that has no line.
  using Line = std::tuple<std::string_view, uint32_t, analysis::Key>;

  Line line_of(const SourceFrame& frame) const;
  // For each of the lines, the library function in which it spent the most, if that is much of its time.
  std::map<Line, std::string> main_callees(const std::map<Line, int64_t>& lines) const;

  const ViewContext& view_;
  analysis::FrameFold fold_;
  std::vector<const SourceFrame*> own_frames_;  // by stack; null where it has none
  std::map<Line, int64_t> lines_;
  std::map<Line, FunctionId> functions_;  // one that holds each
  int64_t charged_ = 0;                   // in library code, below the user's
  int64_t charged_to_named_ = 0;
  int64_t waited_ = 0;
  int64_t unowned_ = 0;  // in stacks that have no code of the user's
};

}  // namespace prof::views
