#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/analysis/interpreter_fold.h"
#include "collector/analysis/memory.h"
#include "collector/analysis/selection.h"
#include "collector/profile/streamed_profile.h"

namespace prof::analysis {

struct Warning {
  std::string topic;  // equal for warnings of two recordings that differ only in their figures
  std::string text;
};

// How far a whole recording can be trusted. Text is not yet made safe for any medium.
struct Quality {
  uint64_t samples = 0;  // on a CPU
  uint64_t wait_samples = 0;
  uint64_t lost_samples = 0;
  int64_t cpu_ns = 0;  // the kernel's count
  int64_t sampled_cpu_ns = 0;
  int64_t kernel_ns = 0;  // the part of sampled_cpu_ns spent in the kernel
  int64_t waiting_ns = 0;
  int64_t runnable_ns = 0;
  double rate_hz = 0;                    // samples per sampled CPU second
  double complete_stacks = 1;            // this and the next three are fractions of all samples
  double stacks_with_gap = 0;            // these have their root, but lack frames further in
  double stacks_with_unread_frames = 0;  // these lack some of a script's
  double truncated_stacks = 0;
  double named_frames = 1;        // the fraction of their machine frames that have a name
  double named_shown_frames = 1;  // that of all their frames, less those that are folded
  uint64_t processes = 0;         // a process that calls exec counts once
  uint64_t threads = 0;
  std::optional<HeapTotals> heap;

  // To be shown before all else: a few lines on crashes, and on a command that failed.
  std::vector<std::string> alerts;
  // A few lines that give the figures above.
  std::vector<std::string> statement;
  // Its two parts.
  std::vector<std::string> time_statement;
  std::vector<std::string> memory_statement;
  // What is missing or doubtful, a line each: a cut file, lost samples, why the profile is empty.
  std::vector<std::string> warnings;
  // A line for each cause of unsampled time that is too small for a warning.
  std::vector<std::string> minor_gaps;
  // A line for each program that ran unprofiled. Show them as warnings too.
  std::vector<std::string> unprofiled;
  // The lines of `warnings` and of `unprofiled`, with their topics.
  std::vector<Warning> by_topic;
  // What would give a better profile: a flag, a debug package, another clock.
  std::vector<std::string> hints;
};

// For a summary that has gaps.
std::string describe_missing_segments(const Summary& summary);

// Reads the samples once, and shows all of them to `visit` meanwhile. The statement and the hints are of the
// frames that the fold leaves.
Quality assess_quality(ProfileSource source, const SampleVisitor& visit = {},
                       const InterpreterFold& fold = {});
// The same, but shows it the selected ones. For a heap metric, the hints are of that.
Quality assess_and_select(ProfileSource source, const Selection& selection, const SampleVisitor& visit,
                          const InterpreterFold& fold = {});

}  // namespace prof::analysis
