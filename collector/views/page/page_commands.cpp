#include "collector/views/page/page_commands.h"

#include "collector/analysis/commands.h"
#include "collector/analysis/endings.h"
#include "collector/analysis/frames.h"
#include "collector/base/text.h"
#include "collector/views/page/columns.h"

namespace prof::views {

PageCommands::PageCommands(const Profile& profile, const analysis::Selection& selection)
    : profile_(profile),
      labels_(analysis::command_labels(profile)),
      tree_(profile, labels_),
      selected_(tree_.selected(profile, selection)) {}

void PageCommands::write_processes(JsonWriter& json) const {
  json.key("processes").begin_array();
  for (ProcessId id = 0; id < labels_.size(); ++id) {
    const Process& process = profile_.processes[id];
    json.begin_object().field("pid", process.pid).field("label", labels_[id]);
    json.field("name", terminal_text(analysis::process_title(process)));
    json.field("parent", process.parent < id ? int64_t{process.parent} : -1);
    json.field("ending", analysis::ending_text(process));
    json.field("crashed", analysis::has_crashed(process)).field("failed", analysis::has_failed(process));
    json.field("command", terminal_text(shell_words(process.arguments))).end_object();
  }
  json.end_array();
}

void PageCommands::write(JsonWriter& json) const {
  using analysis::Command;
  write_processes(json);
  ColumnWriter columns;
  columns.indexes(tree_.command_of, std::identity());
  columns.indexes(tree_.commands, [](const Command& command) { return command.parent; });
  columns.amounts(tree_.commands, [](const Command& command) { return command.lifetime.start_ns; });
  columns.amounts(tree_.commands, [](const Command& command) { return command.lifetime.end_ns; });
  columns.amounts(selected_, [](bool is_selected) { return is_selected ? 1 : 0; });
  json.key("commands").begin_object().field("columns", columns.packed());
  json.key("names").array(tree_.commands, [&](const Command& command) {
    return command.name == labels_[command.process] ? "" : command.name;
  });
  json.key("exits").begin_array();
  for (size_t index = 0; index < profile_.samples.size(); ++index) {
    const Sample& sample = profile_.samples[index];
    if (analysis::is_time_of_exits(profile_, sample))
      json.begin_object().field("sample", index).field("thread", sample.thread).end_object();
  }
  json.end_array().end_object();
}

}  // namespace prof::views
