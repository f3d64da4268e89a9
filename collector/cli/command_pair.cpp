#include "collector/cli/command_pair.h"

#include <fmt/format.h>

#include <filesystem>

#include "collector/base/error.h"
#include "collector/profile/writer.h"

namespace prof::cli {
namespace {

// The most heap samples in a run, for each second of the budget. Four pairs then spend under half of it on
// them.
constexpr double kSamplesPerBudgetSecond = 12'000;
// Bounds the memory of reading a run.
constexpr double kMostHeapSamples = 4e6;
// A few pairs can rule out growth by this many samples a run, where the base has next to none.
constexpr double kSamplesInResolution = 10;

// Refuses folders that hold files, which a later diff would take for runs of this comparison.
void make_keep_folders(const std::string& keep) {
  for (const char* side : gate::kSideNames) {
    const std::string folder = keep + "/" + side;
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw Error("cannot make " + folder + ": " + error.message());
    if (!std::filesystem::is_empty(folder)) throw Error(folder + " is not empty");
  }
}

std::vector<std::string> record_options(const CompareOptions& options) {
  std::vector<std::string> words = {"-F", std::to_string(options.frequency), "--clock", options.clock};
  if (options.timeout) words.push_back(fmt::format("--timeout={}us", options.timeout->count() / 1000));
  if (options.heap_interval) words.push_back(fmt::format("--heap-interval={}", *options.heap_interval));
  if (options.selection.metric != "cpu") words.emplace_back(options.is_of_heap() ? "--heap" : "--wall");
  return words;
}

}  // namespace

CommandPair::CommandPair(const CompareOptions& options)
    : options_(options),
      runner_(record_options(options), options.show_output),
      warnings_(options.plan.unit),
      heap_interval_(options.heap_interval.value_or(0)) {
  if (!options.keep.empty()) make_keep_folders(options.keep);
}

// On a shared CPU, any clock but the CPU's also counts the other command's turns.
size_t CommandPair::most_pairs_together() const {
  const bool by_the_wall_clock = options_.selection.metric != "cpu" || (harness_ && !harness_->times_are_cpu);
  if (!options_.together || by_the_wall_clock) return 0;
  return options_.jobs ? *options_.jobs : launch::TrialRunner::room_for_pairs();
}

std::string CommandPair::advice_on_failure(size_t pairs) const {
  std::string advice =
      fmt::format("; {}--together may be why: commands that share a port or a file cannot run at once",
                  ran_in_turn_ ? "it succeeded alone, so " : "");
  if (pairs > 1) advice += fmt::format(", and {} copies of each did, which --jobs 1 prevents", pairs);
  if (options_.timeout) advice += ". They also take at least twice as long, which --timeout counts";
  return advice;
}

void CommandPair::choose_heap_interval() {
  const gate::ExperimentPlan& plan = options_.plan;
  heap_interval_ =
      interval_choice_.interval(std::min(plan.threshold, plan.precision.value_or(1)),
                                std::min(plan.budget_seconds * kSamplesPerBudgetSecond, kMostHeapSamples));
  runner_.add_record_option(fmt::format("--heap-interval={}", heap_interval_));
}

void CommandPair::run(const gate::Round& round, gate::RunSet& into) {
  if (options_.is_of_heap() && heap_interval_ == 0 && round.purpose != gate::Round::Purpose::warm_up)
    choose_heap_interval();
  const auto command_of = [&](size_t side) {
    return launch::TrialCommand{gate::kSideNames[side], options_.commands[side]};
  };
  std::vector<size_t> sides;
  for (size_t pair = 0; pair < std::max<size_t>(round.pairs_together, 1); ++pair)
    sides.insert(sides.end(), {(round.first + pair) % 2, (round.first + pair + 1) % 2});
  if (round.pairs_together == 0) {
    for (const size_t side : sides) add_run(side, runner_.run(command_of(side)), round.purpose, into);
    ran_in_turn_ = true;
    return;
  }
  std::vector<launch::TrialCommand> commands;
  std::ranges::transform(sides, std::back_inserter(commands), command_of);
  const std::vector<launch::Trial> trials =
      runner_.run_in_pairs(commands, advice_on_failure(round.pairs_together));
  // The first pair goes last, to be compared with a pair in turn: it had the CPU that the scheduler chose.
  for (size_t i = sides.size(); i-- > 0;) add_run(sides[i], trials[i], round.purpose, into);
}

void CommandPair::add_run(size_t side, const launch::Trial& trial, gate::Round::Purpose purpose,
                          gate::RunSet& into) {
  const analysis::Selection& selection = options_.selection;
  const gate::TotalFrom source = gate::total_source_for(selection);
  const gate::Selected selected = gate::select_amounts(trial.profile, selection);
  gate::Run& run = into.add(side, trial.profile, selected, source, {trial.profile, selection});
  run.elapsed_seconds = trial.elapsed_seconds;
  if (source == gate::TotalFrom::lifetime) run.total = trial.elapsed_seconds;

  std::optional<gate::HarnessRun> harness =
      gate::find_harness(trial.profile, trial.output, selection.metric == "cpu");
  if (harness && !harness->count_is_fixed) {
    if (!options_.is_of_heap()) run.benchmarks = std::move(harness->times);
    harness->times.clear();
    harness_ = std::move(harness);
  }
  if (options_.is_of_heap() && heap_interval_ == 0) interval_choice_.add(trial.profile, selection);
  if (purpose != gate::Round::Purpose::measure) return;
  filters_matched_ |= side == gate::kBase && gate::filters_match(trial.profile, selection, selected);
  if (options_.is_of_heap()) {
    heap_is_unseen_ |= gate::programs_with_unseen_heap(trial.profile, selection) > 0;
    // An interval that the user chose is no reason to tolerate more, nor is one that grew, unless it could
    // hide the whole.
    const bool is_next_to_none = run.total < selected.unseen * kSamplesInResolution;
    const double sample =
        is_next_to_none ? selected.unseen : std::min<double>(selected.unseen, heap_interval_);
    if (!options_.heap_interval) resolution_ = std::max(resolution_, sample * kSamplesInResolution);
  }
  mishaps_.add(side, fmt::format("a run of {}", gate::kSideNames[side]), trial.profile);
  warnings_.add(side, fmt::format("A run of {}", gate::kSideNames[side]), trial.profile);
  if (options_.keep.empty()) return;
  write_profile(trial.profile,
                fmt::format("{}/{}/{:04}.prof", options_.keep, gate::kSideNames[side], ++kept_[side]));
}

}  // namespace prof::cli
