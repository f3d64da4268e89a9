// Writes what web/lock_waits.js reads.
#include "collector/views/page/page_locks.h"

#include <map>

#include "collector/analysis/waits.h"

namespace prof::views {

void write_page_locks(JsonWriter& json, const Profile& profile, const PageTree& tree,
                      const analysis::Selection& selection) {
  std::map<analysis::NodeId, StackId> waits;
  for (const Sample& sample : profile.samples) {
    if (sample.state == SampleState::waiting)
      waits.try_emplace(tree.whole.node_of[sample.stack], sample.stack);
  }
  const analysis::OwnCode own(profile, selection);
  json.key("waits").begin_array();
  for (const auto& [node, stack] : waits) {
    const analysis::WaitKind kind = analysis::wait_kind(profile, stack);
    json.begin_array().value(node).value(static_cast<uint32_t>(kind));
    if (may_be_lock(kind)) {
      const analysis::LockFrames frames(profile, own, stack);
      json.value(frames.entry).value(frames.caller).value(frames.line);
    }
    json.end_array();
  }
  json.end_array().key("awaitedTexts").begin_array();
  for (uint8_t kind = 0; kind <= static_cast<uint8_t>(analysis::WaitKind::poll); ++kind)
    json.value(analysis::awaited_text(analysis::WaitKind{kind}));
  json.end_array();
}

}  // namespace prof::views
