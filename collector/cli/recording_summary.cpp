#include "collector/cli/recording_summary.h"

#include <fmt/format.h>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/profile/reader.h"
#include "collector/views/summary.h"

namespace prof::cli {

std::string summary_of(const recording::Storage::Result& kept, Terminal terminal) {
  if (!kept.file.empty()) return views::summary_text(stream_profile(kept.file), kept.file, terminal);
  if (kept.segments == 0) return "";
  return notice_line(fmt::format("wrote {} segments; see them together with prof report {}",
                                 format_count(kept.segments), shell_words({kept.folder})));
}

}  // namespace prof::cli
