#include "collector/views/assembly/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/analysis/short_names.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/assembly/sampled_code.h"
#include "collector/views/report/source_file.h"

namespace prof::views {
namespace {

constexpr size_t kInstructionsBefore = 4;  // a hot one; the cause is among them
constexpr size_t kInstructionsAfter = 2;
constexpr size_t kLongestListedGap = 8;    // fewer instructions are shown rather than marked as skipped
constexpr size_t kLongestWholePart = 48;   // a screen
constexpr size_t kFewestHot = 8;           // however flat the function is
constexpr size_t kWidestListedLine = 320;  // of source text, which may be generated

using RowKind = Listing::Row::Kind;
using ListedPart = SampledCode::Part;

// Caches what the listings of several functions share.
class ListingWriter {
 public:
  ListingWriter(const Profile& profile, const SampledCode& code, const ListingOptions& options)
      : profile_(profile), code_(code), options_(options) {}

  Listing write(const SampledCode::Parts& function);

 private:
  int64_t least_hot_value() const;
  size_t depth_among(const symbols::SymbolizedFrames& frames) const;
  std::vector<bool> shown_instructions(const ListedPart& part, int64_t least_hot) const;
  void add_part(const ListedPart& part, const std::vector<bool>& shown);
  void add_gap(const ListedPart& part, size_t first, size_t end);
  void add_lines(const symbols::SymbolizedFrames& frames, bool in_host);
  std::string instruction_text(const ListedPart& part, const elf::Instruction& instruction);
  std::string line_text(const symbols::SymbolizedFrame& frame);
  const std::string& name(const std::string& whole);

  const Profile& profile_;
  const SampledCode& code_;
  const ListingOptions& options_;
  std::map<std::string, std::string> names_;
  std::map<std::string, std::optional<SourceText>> sources_;
  const SampledCode::Parts* function_ = nullptr;
  Listing listing_;
  std::vector<std::string> lines_;  // the rows that say where the last instruction came from, outermost first
};

const std::string& ListingWriter::name(const std::string& whole) {
  const auto [entry, is_new] = names_.try_emplace(whole);
  const std::string_view view = whole;
  if (is_new)
    entry->second = terminal_text(options_.full_names ? whole : analysis::short_names({&view, 1}).front());
  return entry->second;
}

std::string ListingWriter::line_text(const symbols::SymbolizedFrame& frame) {
  if (frame.line == 0) return "(no line)";
  std::string text = fmt::format("{}:{}", terminal_text(base_name(frame.file)), frame.line);
  if (!options_.with_source) return text;
  const auto [entry, is_new] = sources_.try_emplace(frame.file);
  if (is_new) entry->second = find_source_text(frame.file, options_.folders);
  const std::optional<SourceText>& source = entry->second;
  if (!source) return text;
  if (source->modified_unix_ns > profile_.summary.start_unix_ns &&
      std::ranges::count(listing_.newer_files, source->path) == 0) {
    listing_.newer_files.push_back(source->path);
  }
  if (frame.line > source->lines.size()) return text;
  const std::string_view line = source->lines[frame.line - 1];
  return text + "  " +
         fit_width(terminal_text(line.substr(std::min(line.size(), line.find_first_not_of(' ')))),
                   kWidestListedLine);
}

// Their number, if the function is not among them.
size_t ListingWriter::depth_among(const symbols::SymbolizedFrames& frames) const {
  const auto is_listed = [&](const auto& frame) { return function_->names.contains(frame.function.name); };
  return static_cast<size_t>(std::ranges::find_if(frames, is_listed) - frames.begin());
}

// Of a long chain of inlined calls, the two ends say enough: the function's own line, and the innermost.
void ListingWriter::add_lines(const symbols::SymbolizedFrames& frames, bool in_host) {
  if (frames.size() == 1 && frames[0].line == 0 && lines_.empty()) return;
  const size_t found = depth_among(frames);
  const size_t depth = found < frames.size() ? found : 0;
  std::vector<std::string> lines;
  if (depth > 0) lines.push_back("called from " + line_text(frames.front()));
  lines.push_back((in_host && found == frames.size() ? "in the caller, " : "") + line_text(frames[depth]));
  const size_t own_lines = lines.size();
  if (depth + 1 < frames.size())
    lines.push_back(name(frames.back().function.name) + ", " + line_text(frames.back()));
  // Back in the function's own code, its line is said again.
  const auto same = static_cast<size_t>(std::ranges::mismatch(lines, lines_).in1 - lines.begin());
  for (size_t i = lines == lines_ ? same : std::min(same, lines.size() - 1); i < lines.size(); ++i)
    listing_.rows.push_back({i < own_lines ? RowKind::source : RowKind::inlined, lines[i]});
  lines_ = std::move(lines);
}

std::string ListingWriter::instruction_text(const ListedPart& part, const elf::Instruction& instruction) {
  const elf::ElfRange range = part.code->part.range;
  if (const auto target = instruction.target;
      target && range.holds(*target) && *target != range.start.value) {
    const uint32_t line = part.binary->frames_at(*target).front().line;
    return fmt::format("{}  {}{}", instruction.text, *target <= instruction.address ? "↑" : "↓",
                       line != 0 && !part.is_host ? fmt::format(" line {}", line) : "");
  }
  const auto [function, suffix] = part.binary->destination_of(instruction);
  if (!function.empty())
    return fmt::format("{}  <{}{}>", instruction.text, name(function), terminal_text(suffix));
  // Only the samples know where a call through a pointer went.
  const auto callees = code_.callees_at({part.code, part.code->index_of(instruction.address)});
  if (callees.empty()) return instruction.text;
  return fmt::format("{}  → {}{}", instruction.text, name(std::string(callees.front().first)),
                     callees.size() > 1 ? fmt::format(" and {} more", callees.size() - 1) : "");
}

int64_t ListingWriter::least_hot_value() const {
  std::vector<int64_t> values;
  double sum = 0;
  for (const ListedPart& part : function_->parts) {
    for (const auto& [index, cost] : part.costs) sum += static_cast<double>(values.emplace_back(cost.total));
  }
  if (!options_.skips_cold || values.size() <= kFewestHot) return 0;
  std::ranges::nth_element(values, values.begin() + kFewestHot - 1, std::greater());
  return static_cast<int64_t>(
      std::min(static_cast<double>(values[kFewestHot - 1]), sum * options_.least_share));
}

std::vector<bool> ListingWriter::shown_instructions(const ListedPart& part, int64_t least_hot) const {
  const size_t count = part.code->instructions.size();
  std::vector<bool> shown(count, !options_.skips_cold);
  size_t end = 0;  // of what is shown so far
  for (const auto& [index, cost] : part.costs) {
    if (cost.total < least_hot) continue;
    size_t first = index - std::min(index, kInstructionsBefore);
    if (first <= end + kLongestListedGap || count <= kLongestWholePart) first = end;
    end = index + 1 + kInstructionsAfter;
    if (end + kLongestListedGap >= count || count <= kLongestWholePart) end = count;
    for (size_t near = first; near < end; ++near) shown[near] = true;
  }
  for (size_t index = 0; part.is_host && index < count; ++index) {
    // The one before a sampled instruction stays, whoever it belongs to, since it may be the slow one.
    if (!shown[index] || part.costs.contains(index) || part.costs.contains(index + 1)) continue;
    const symbols::SymbolizedFrames frames = part.binary->frames_at(part.code->instructions[index].address);
    shown[index] = depth_among(frames) < frames.size();
  }
  return shown;
}

void ListingWriter::add_gap(const ListedPart& part, size_t first, size_t end) {
  analysis::Cost sum;
  for (auto cost = part.costs.lower_bound(first); cost != part.costs.end() && cost->first < end; ++cost)
    sum = {sum.self + cost->second.self, sum.total + cost->second.total};
  const bool is_at_an_end = first == 0 || end == part.code->instructions.size();
  if (first == end || (part.is_host && is_at_an_end && sum.total == 0)) return;
  listing_.rows.push_back(
      {RowKind::gap, fmt::format("... {} skipped", format_count(end - first, "instruction", "instructions")),
       sum});
  if (end - first > kLongestListedGap) lines_.clear();
}

void ListingWriter::add_part(const ListedPart& part, const std::vector<bool>& shown) {
  const std::vector<elf::Instruction>& instructions = part.code->instructions;
  const std::string host = name(part.binary->frames_at(instructions.front().address).front().function.name) +
                           terminal_text(part.code->part.suffix);
  listing_.rows.push_back(
      {RowKind::part, part.is_host ? "inlined into " + host + ":" : host + ":", part.sum});
  lines_.clear();
  size_t next = 0;
  for (size_t index = 0; index < instructions.size(); ++index) {
    if (!shown[index]) continue;
    add_gap(part, std::exchange(next, index + 1), index);
    const elf::Instruction& instruction = instructions[index];
    add_lines(part.binary->frames_at(instruction.address), part.is_host);
    const auto cost = part.costs.find(index);
    listing_.rows.push_back({RowKind::instruction, instruction_text(part, instruction),
                             cost != part.costs.end() ? cost->second : analysis::Cost(),
                             instruction.address});
  }
  add_gap(part, next, instructions.size());
}

Listing ListingWriter::write(const SampledCode::Parts& function) {
  function_ = &function;
  listing_ = {.problems = {function.problems.begin(), function.problems.end()}};
  const int64_t least_hot = least_hot_value();
  uint64_t cold_hosts = 0;
  analysis::Cost in_cold_hosts;
  for (const ListedPart& part : function.parts) {
    const std::vector<bool> shown = shown_instructions(part, least_hot);
    if (!part.is_host || std::ranges::count(shown, true) != 0) {
      add_part(part, shown);
    } else {
      ++cold_hosts;
      in_cold_hosts = {in_cold_hosts.self + part.sum.self, in_cold_hosts.total + part.sum.total};
    }
  }
  if (cold_hosts > 0) {
    listing_.rows.push_back(
        {RowKind::gap,
         fmt::format("... inlined into {}", format_count(cold_hosts, "more function", "more functions")),
         in_cold_hosts});
  }
  return std::move(listing_);
}

}  // namespace

std::vector<Listing> list_assembly(const Profile& profile, std::span<const Sample> samples,
                                   const analysis::FunctionIndex& functions,
                                   std::span<const analysis::Key> keys, const ListingOptions& options) {
  const SampledCode code(profile, samples, functions, keys, options.folders);
  ListingWriter writer(profile, code, options);
  std::vector<Listing> listings;
  listings.reserve(keys.size());
  for (const SampledCode::Parts& function : code.functions()) listings.push_back(writer.write(function));
  return listings;
}

}  // namespace prof::views
