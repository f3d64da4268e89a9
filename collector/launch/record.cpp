#include "collector/launch/record.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "collector/launch/program_environment.h"
#include "collector/launch/supervisor.h"
#include "preload/shared/program_file.h"

namespace prof {
namespace {

bool is_same_file(const std::string& path, const std::string& other_path) {
  struct stat one {};
  struct stat other {};
  return stat(path.c_str(), &one) == 0 && stat(other_path.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

}  // namespace

RecordOutcome record_program(const std::vector<std::string>& command, LaunchSettings settings,
                             std::optional<std::chrono::nanoseconds> timeout) {
  reserve_standard_descriptors();
  const std::string path = find_program(command.front());
  const std::string library = find_preload_library();
  const shared::Obstacle obstacle = obstacle_of(path);
  if (is_same_file(path, settings.output))
    throw Error(fmt::format("cannot write {}: it is the program", settings.output));
  Listener listener;
  ChildProgram program(path, command,
                       program_environment(shared::needs_preload_removed(obstacle) ? "" : library,
                                           session_variable(listener, settings)));
  SignalRelay signals(program);
  prepare_to_collect();
  if (settings.output.empty()) settings.output = default_output_name(path, program.pid());
  Destination destination(settings.output);
  release_inherited_descriptors({STDIN_FILENO, STDOUT_FILENO});
  Session session(std::move(listener), settings, destination, {program.pid(), path, obstacle}, command);
  RecordOutcome outcome = Supervisor(program, signals, session, destination, timeout).run();
  outcome.output = std::move(settings.output);
  return outcome;
}

}  // namespace prof
