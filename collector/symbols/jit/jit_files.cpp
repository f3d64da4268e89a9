#include "collector/symbols/jit/jit_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/proc.h"
#include "collector/base/process_maps.h"
#include "collector/symbols/jit/perf_map.h"

namespace prof::symbols {
namespace {

constexpr size_t kJitReadSize = size_t{256} * 1024;
// A sparse file can claim any size, and reading must end.
constexpr uint64_t kMaxPerfMapSize = uint64_t{1} << 30U;
// A few lines, whose addresses differ from run to run.
constexpr uint64_t kFingerprintSize = 256;
// About 400 KB.
constexpr size_t kSymbolsWorthPruning = 2048;

}  // namespace

Descriptor perf_map_directory_of(const JitProcess& process) {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  Descriptor directory(open(fmt::format("/proc/{}/root/tmp", process.outer_pid).c_str(), kFlags));
  return directory ? std::move(directory) : Descriptor(open("/tmp", kFlags));
}

bool JitFiles::has_trusted_owner(const FileStamp& stamp) const {
  return stamp.owner == process_.uid || stamp.owner == 0;
}

void JitFiles::set_jitdump(Descriptor file) {
  const FileStamp stamp = stamp_of(file);
  if (!stamp.regular || !has_trusted_owner(stamp)) {
    dump_problem_ = "it is not a regular file of the process's user";
    return;
  }
  dump_ = std::move(file);
  dump_offset_ = 0;
  dump_parser_ = {};
}

void JitFiles::poll(int64_t now_ns) {
  if (map_directory_) poll_perf_map();
  if (dump_) poll_jitdump();
  last_poll_ns_ = now_ns;
}

JitFiles::MappedRanges JitFiles::read_mapped_ranges() const {
  MappedRanges ranges;
  if (process_.outer_pid == 0 || !map_directory_) return ranges;
  // Not only the executable ones, since a runtime may change the protection of its code.
  for (const MapsEntry& entry :
       parse_maps(read_process_file(process_.outer_pid, "maps"), [](const MapsEntry&) { return true; }))
    ranges.emplace_back(entry.start, entry.end);
  return ranges;
}

bool JitFiles::prune(int64_t now_ns) {
  const bool has_grown = code_.size() >= pruned_size_ + std::max(kSymbolsWorthPruning, pruned_size_ / 4);
  if (!code_.is_full() && !(has_grown && now_ns - pruned_ns_ >= kLatestSampleNs)) return false;
  const auto lacks = [](const MappedRanges& ranges, const JitSymbol& symbol) {
    const auto next = std::ranges::upper_bound(ranges, symbol.start, {}, &MappedRanges::value_type::second);
    return !ranges.empty() && (next == ranges.end() || next->first >= symbol.start + symbol.size);
  };
  const int64_t horizon_ns = now_ns - kLatestSampleNs;
  MappedRanges mapped = read_mapped_ranges();
  // Code that is unmapped only now may still have samples to come.
  code_.prune(horizon_ns, [&](const JitSymbol& symbol) {
    return symbol.order < pruned_size_ && pruned_ns_ <= horizon_ns && lacks(mapped_when_pruned_, symbol) &&
           lacks(mapped, symbol);
  });
  pruned_ns_ = now_ns;
  pruned_size_ = code_.size();
  mapped_when_pruned_ = std::move(mapped);
  return true;
}

void JitFiles::close() {
  map_directory_.reset();
  dump_.reset();
}

// The first and the last bytes already read: if they differ, the file was written anew.
std::string JitFiles::perf_map_fingerprint(const Descriptor& file) const {
  const uint64_t size = std::min(kFingerprintSize, map_offset_);
  return read_file_range(file, 0, size) + read_file_range(file, map_offset_ - size, size);
}

void JitFiles::poll_perf_map() {
  // Opened each time, because a runtime may replace it. Anyone can plant a link in /tmp.
  const Descriptor file = open_regular_file(map_name_, map_directory_.get(), O_NOFOLLOW);
  const FileStamp stamp = stamp_of(file);
  if (!file || stamp == map_stamp_) return;
  map_stamp_ = stamp;
  if (!has_trusted_owner(stamp)) {
    map_problem_ = "it belongs to another user";
    return;
  }
  if (stamp.modified_unix_ns < process_.start_unix_ns - kFileClockSlackNs) {
    map_problem_ = "it is older than the process";
    map_offset_ = stamp.size;  // the process may yet append to it
  } else {
    map_problem_ = stamp.size > kMaxPerfMapSize ? "it is longer than 1 GB" : "";
    if (perf_map_fingerprint(file) != map_fingerprint_) {
      map_offset_ = 0;
      map_rewritten_ = true;
    }
    read_perf_map(file, std::min(stamp.size, kMaxPerfMapSize));
  }
  map_fingerprint_ = perf_map_fingerprint(file);
}

void JitFiles::read_perf_map(const Descriptor& file, uint64_t size) {
  while (map_offset_ < size) {
    const std::string text =
        read_file_range(file, map_offset_, std::min<uint64_t>(kJitReadSize, size - map_offset_));
    size_t used = parse_perf_map(text, last_poll_ns_, code_, map_rewritten_);
    if (used == 0 && text.size() == kJitReadSize) used = text.size();  // no line is that long
    if (used == 0) return;
    map_offset_ += used;
  }
}

void JitFiles::poll_jitdump() {
  const uint64_t size = stamp_of(dump_).size;
  while (dump_offset_ < size) {
    const std::string bytes =
        read_file_range(dump_, dump_offset_, std::min<uint64_t>(kJitReadSize, size - dump_offset_));
    const uint64_t used = dump_parser_.parse(bytes, last_poll_ns_, code_);
    if (used == 0) break;
    dump_offset_ += used;
  }
  if (dump_parser_.failed()) {
    dump_problem_ = "it is damaged";
    dump_.reset();
  }
}

std::vector<std::string> JitFiles::warnings() const {
  std::vector<std::string> lines;
  if (!map_problem_.empty()) {
    lines.push_back(fmt::format("JIT names in /tmp/{} were ignored: {}", map_name_, map_problem_));
  }
  if (!dump_problem_.empty()) {
    lines.push_back(fmt::format("JIT names in jit-{}.dump were ignored: {}", process_.pid, dump_problem_));
  }
  if (code_.has_overflowed()) {
    lines.push_back(fmt::format("process {} has more than {} JIT symbols: some were dropped", process_.pid,
                                JitCode::kMaxSymbols));
  }
  return lines;
}

}  // namespace prof::symbols
