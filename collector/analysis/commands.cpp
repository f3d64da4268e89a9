#include "collector/analysis/commands.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "collector/analysis/command_words.h"
#include "collector/analysis/frames.h"
#include "collector/base/interner.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

// Each adds folders or a word to the labels that are still alike, and reads their commands once more.
constexpr int kMostLabelRounds = 5;

// Equal for processes with the same command, such as forks.
struct CommandLine {
  const Process* process;
  size_t hash = boost::hash_value(process->arguments) + boost::hash_value(process->path);

  bool operator==(CommandLine other) const {
    return hash == other.hash && process->path == other.process->path &&
           process->arguments == other.process->arguments;
  }
  friend size_t hash_value(CommandLine line) { return line.hash; }
};

struct LabelDraft {
  const Process* process;
  std::vector<CommandWord> words;  // those chosen, in order

  bool has(const CommandWord& word) const {
    return std::ranges::count(words, word.identity, &CommandWord::identity) != 0;
  }
  void add(const CommandWord& word) {
    if (!has(word))
      words.insert(std::ranges::upper_bound(words, word.position, {}, &CommandWord::position), word);
  }
};
using Drafts = std::vector<LabelDraft*>;

// In how many of some commands each word is.
class WordCounts {
 public:
  explicit WordCounts(const Drafts& drafts) : commands_(drafts.size()) {
    for (const LabelDraft* draft : drafts) {
      for (const CommandWord& word : command_words(*draft->process)) {
        Count& count = counts_[word.identity];
        if (std::exchange(count.last, draft) != draft) ++count.commands;
      }
    }
  }

  bool is_in_all(const CommandWord& word) const { return of(word) == commands_; }

  // The rarest word of the most telling kind, among those that are wanted; or null.
  template <class IsWanted>
  const CommandWord* best(const std::vector<CommandWord>& words, IsWanted is_wanted) const {
    const CommandWord* found = nullptr;
    for (const CommandWord& word : std::span(words).subspan(1)) {
      if (found != nullptr && word.kind > found->kind) continue;
      if (word.kind == CommandWord::Kind::temporary || !is_wanted(word)) continue;
      if (found == nullptr || word.kind < found->kind || of(word) < of(*found)) found = &word;
    }
    return found;
  }

 private:
  struct Count {
    size_t commands = 0;
    const LabelDraft* last = nullptr;
  };

  size_t of(const CommandWord& word) const { return counts_.at(word.identity).commands; }

  size_t commands_;
  std::unordered_map<size_t, Count> counts_;
};

// What the runs of one program work on. A first argument that is no option is a script or a subcommand.
void add_subjects(const Drafts& runs) {
  using Kind = CommandWord::Kind;
  const WordCounts counts(runs);
  for (LabelDraft* draft : runs) {
    const std::vector<CommandWord> words = command_words(*draft->process);
    const Kind least_first = words.size() == 2 ? Kind::flag : Kind::operand;
    if (words.size() > 1 && words[1].kind <= least_first) draft->add(words[1]);
    const Kind least = draft->words.size() > 1 ? Kind::file : Kind::setting;
    const CommandWord* subject = counts.best(words, [&](const CommandWord& word) {
      return word.kind <= Kind::output ||
             (word.kind <= least && (runs.size() == 1 || !counts.is_in_all(word)));
    });
    if (subject == nullptr) continue;
    draft->add(*subject);
    if (!subject->is_quoted) continue;
    draft->add(*std::ranges::find(words, subject->argument, &CommandWord::argument));
    const CommandWord* inner = counts.best(words, [&](const CommandWord& word) {
      return word.argument == subject->argument && word.kind <= Kind::file && word.kind != Kind::script;
    });
    if (inner != nullptr) draft->add(*inner);
  }
}

// Shows enough of the folders of each command's word at `index` to tell different paths apart. Returns
// whether any is shown anew.
bool add_folders(const Drafts& alike, size_t index) {
  // In this order, the path with the longest ending in common is a neighbour.
  const auto by_ending = [](std::string_view a, std::string_view b) {
    return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  };
  std::map<std::string_view, size_t, decltype(by_ending)> shared_bytes(by_ending);
  for (const LabelDraft* draft : alike) {
    if (index < draft->words.size()) shared_bytes[draft->words[index].text];
  }
  if (shared_bytes.size() < 2) return false;
  for (auto a = shared_bytes.begin(), b = std::next(a); b != shared_bytes.end(); a = b++) {
    const auto ends = std::mismatch(a->first.rbegin(), a->first.rend(), b->first.rbegin(), b->first.rend());
    b->second = static_cast<size_t>(ends.first - a->first.rbegin());
    a->second = std::max(a->second, b->second);
  }
  bool added = false;
  for (LabelDraft* draft : alike) {
    if (index >= draft->words.size()) continue;
    CommandWord& word = draft->words[index];
    const size_t differing = word.text.size() - shared_bytes[word.text];
    const size_t from = differing < 2 ? 0 : word.text.rfind('/', differing - 2) + 1;
    added = added || from < word.shown_from;
    word.shown_from = std::min(word.shown_from, from);
  }
  return added;
}

// Returns whether any label has changed.
bool tell_apart(const Drafts& alike) {
  const bool is_one_file = std::ranges::all_of(
      alike, [&](const LabelDraft* draft) { return draft->process->path == alike.front()->process->path; });
  for (size_t index = alike.front()->words.size(); index-- > (is_one_file ? 1 : 0);) {
    if (add_folders(alike, index)) return true;
  }
  const WordCounts counts(alike);
  bool added = false;
  for (LabelDraft* draft : alike) {
    const std::vector<CommandWord> words = command_words(*draft->process);
    const CommandWord* word = counts.best(words, [&](const CommandWord& candidate) {
      return !counts.is_in_all(candidate) && !draft->has(candidate);
    });
    if (word != nullptr) draft->add(*word);
    added = added || word != nullptr;
  }
  return added;
}

std::vector<Drafts> group_by_label(const Drafts& drafts) {
  Interner<std::string> labels;
  std::vector<Drafts> groups;
  for (LabelDraft* draft : drafts) {
    const auto [id, is_new] = labels.intern(words_text(draft->words));
    if (is_new) groups.emplace_back();
    groups[id].push_back(draft);
  }
  return groups;
}

void choose_words(std::vector<LabelDraft>& drafts) {
  Drafts unsettled;
  for (LabelDraft& draft : drafts) unsettled.push_back(&draft);
  for (const Drafts& runs : group_by_label(unsettled)) add_subjects(runs);
  for (int round = 0; round < kMostLabelRounds; ++round) {
    for (const Drafts& alike : group_by_label(std::exchange(unsettled, {}))) {
      if (alike.size() > 1 && tell_apart(alike))
        unsettled.insert(unsettled.end(), alike.begin(), alike.end());
    }
  }
}

}  // namespace

std::vector<std::string> command_labels(const Profile& profile) {
  Interner<CommandLine> lines;
  std::vector<LabelDraft> drafts;
  std::vector<uint32_t> draft_of;
  for (const Process& process : profile.processes) {
    const auto [id, is_new] = lines.intern({&process});
    if (is_new) drafts.push_back({&process, {program_word(process)}});
    draft_of.push_back(id);
  }
  choose_words(drafts);

  std::vector<std::string> labels;
  labels.reserve(draft_of.size());
  for (ProcessId id = 0; id < draft_of.size(); ++id) {
    const std::string& title = profile.processes[id].title;
    labels.push_back(fit_width(title.empty() ? words_text(drafts[draft_of[id]].words) : terminal_text(title),
                               kWidestCommandLabel));
  }
  return labels;
}

std::vector<std::string> thread_labels(const Profile& profile) {
  constexpr size_t kLongestThreadName = 15;  // the kernel's
  const std::vector<std::string> commands = command_labels(profile);
  std::map<std::string_view, size_t> runs;
  for (const Process& process : profile.processes) ++runs[process_name(process)];
  std::vector<std::string> labels;
  labels.reserve(profile.threads.size());
  for (const Thread& thread : profile.threads) {
    const Process& process = profile.processes[thread.process];
    const std::string_view name = thread_name(profile, thread);
    const auto is_named_after = [&](std::string_view file) {
      return base_name(file).substr(0, kLongestThreadName) == name.substr(0, kLongestThreadName);
    };
    const bool stands_for_process = thread.tid == process.pid && runs[process_name(process)] > 1 &&
                                    (is_named_after(process.path) ||
                                     (!process.arguments.empty() && is_named_after(process.arguments[0])));
    labels.emplace_back(stands_for_process ? commands[thread.process] : name);
  }
  return labels;
}

}  // namespace prof::analysis
