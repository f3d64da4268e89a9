#include "collector/remote/scrape_handler.h"

#include <fmt/format.h>

#include "collector/base/proc.h"
#include "collector/base/units.h"
#include "collector/profile/reader.h"
#include "collector/remote/segments.h"

namespace prof::remote {
namespace {

constexpr unsigned kDefaultScrapeSeconds = 30;  // as in Go
constexpr std::chrono::seconds kRecentAllocations{60};

struct ScrapeCount {
  explicit ScrapeCount(std::atomic<unsigned>& counter) : scrapes(counter), with_this(++counter) {}
  ~ScrapeCount() { --scrapes; }

  std::atomic<unsigned>& scrapes;
  unsigned with_this;
};

}  // namespace

HttpResponse ScrapeHandler::answer(std::string_view target, const std::stop_token& stop) {
  const std::string_view path = take_field(target, '?');
  const bool of_heap = path == kHeapPath || path == kAllocationsPath;
  if (!of_heap && path != kProfilePath)
    return {404, fmt::format("prof serves only {}, {} and {}", kProfilePath, kHeapPath, kAllocationsPath)};
  if (of_heap && !recording_.has_heap)
    return {404, "this recording has no heap: start it with --heap (or preload libprof-heap.so)"};
  unsigned seconds = of_heap ? 0 : kDefaultScrapeSeconds;
  std::string metric = "cpu";
  while (!target.empty()) {
    std::string_view value = take_field(target, '&');
    const std::string_view name = take_field(value, '=');
    if (name == "metric") metric = value;
    if (name == "seconds" && (!parse_number(value, seconds) || seconds == 0 || seconds > kMostSeconds))
      return {400, fmt::format("seconds must be a whole number from 1 to {}", kMostSeconds)};
  }
  if (metric != "cpu" && metric != "wall") return {400, "metric must be cpu or wall"};
  const ScrapeCount count(scrapes_);
  if (count.with_this > kMostScrapes)
    return {503, fmt::format("{} profiles are being taken already", kMostScrapes)};

  // Even a segment of no length has the whole live heap.
  const bool has_past = seconds == 0 && !recording_.is_idle;
  recording::SegmentStream stream(session_name_,
                                  {.past = has_past ? kRecentAllocations : std::chrono::seconds(),
                                   .length = std::chrono::seconds(seconds),
                                   .wall = !of_heap && metric == "wall"});
  const std::stop_callback cut_short(stop, [&stream] { stream.stop(); });
  const std::optional<std::string> file = receive_segment(stream);
  if (!file) return {503, "the recording has ended"};
  const std::lock_guard lock(converting_);
  Profile segment = parse_profile(*file, "the segment");
  if (!of_heap) return {200, scraped_pprof(std::move(segment), metric)};
  return {200, scraped_heap_pprof(std::move(segment), path == kHeapPath ? "live" : "allocated",
                                  seconds == 0 ? LiveColumns::at_end : LiveColumns::change)};
}

}  // namespace prof::remote
