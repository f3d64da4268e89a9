#include "collector/launch/program_environment.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "collector/analysis/runtimes.h"
#include "collector/base/proc.h"
#include "collector/base/text.h"
#include "collector/capture/trial.h"
#include "preload/shared/program_file.h"
#include "preload/shared/session.h"

namespace prof::launch {
namespace {

// 0 if the file can be run.
int why_not_runnable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return S_ISREG(status.st_mode) && eaccess(path.c_str(), X_OK) == 0 ? 0 : EACCES;
}

std::string link_target(const std::string& path) {
  std::error_code no_link;
  return std::filesystem::read_symlink(path, no_link);
}

// The loader splits LD_PRELOAD at spaces and colons and expands dollars, and has no quoting. The link stays,
// for descendants that outlive the recording and for the next one.
std::string link_with_plain_path(const std::string& library) {
  const size_t hash = std::hash<std::string>()(library.substr(0, library.rfind('/')));
  const std::string folder = fmt::format("/tmp/prof-{}-{:x}", geteuid(), hash);
  std::string link = fmt::format("{}/{}", folder, base_name(library));
  if (mkdir(folder.c_str(), 0755) == 0) chmod(folder.c_str(), 0755);
  struct stat status {};
  const bool ours = lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                    status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  if (!ours || (symlink(library.c_str(), link.c_str()) != 0 && link_target(link) != library)) {
    throw Error(fmt::format("LD_PRELOAD cannot hold the path {}, and {} cannot be made to stand for it",
                            library, link));
  }
  return link;
}

// With its final slash.
std::string library_folder() {
  std::string prefix = link_target("/proc/self/exe");
  if (prefix.empty()) throw Error("cannot find libprof.so: /proc is not mounted");
  for (int level = 0; level < 2; ++level) prefix.resize(std::min(prefix.size(), prefix.rfind('/')));
  return prefix + "/lib/";
}

}  // namespace

LaunchError::LaunchError(const std::string& program, int cause)
    : Error(fmt::format("cannot run {}: {}", program,
                        cause == ENOENT && program.find('/') == std::string::npos ? "command not found"
                                                                                  : std::strerror(cause))),
      exit_code_(cause == ENOENT ? 127 : 126) {}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int cause = why_not_runnable(name)) throw LaunchError(name, cause);
    return name;
  }
  const char* search_path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:", search_path != nullptr ? search_path : "/bin:/usr/bin");
  int cause = ENOENT;
  for (std::string_view rest = folders; !rest.empty();) {
    const std::string_view folder = take_field(rest, ':');
    std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    const int problem = why_not_runnable(path);
    if (problem == 0) return path;
    if (problem == EACCES && access(path.c_str(), F_OK) == 0) cause = EACCES;
  }
  throw LaunchError(name, cause);
}

Preload preload_for(const std::string& program, bool heap) {
  const auto call = [](long number, long a, long b, long c, long d) { return syscall(number, a, b, c, d); };
  shared::ProgramFile<decltype(call)> file(call);
  const shared::Obstacle obstacle = file.inspect(program.c_str());

  const std::string folder = library_folder();
  std::string glibc = folder + shared::library_for(shared::Libc::glibc, heap);
  std::string musl = folder + shared::library_for(shared::Libc::musl, heap);
  if (access(glibc.c_str(), R_OK) != 0) throw system_error("cannot read " + glibc);
  const bool has_musl = access(musl.c_str(), R_OK) == 0;
  if (folder.find_first_of(" :$") != std::string::npos) {
    glibc = link_with_plain_path(glibc);
    if (has_musl) musl = link_with_plain_path(musl);
  }
  if (shared::needs_preload_removed(obstacle)) return {obstacle, ""};
  return {obstacle, file.libc() == shared::Libc::musl && has_musl ? musl : glibc};
}

std::string preload_list(std::string existing, const std::string& library) {
  std::string list;
  const auto append = [&list](std::string_view entry) {
    if (!list.empty() && !entry.empty()) list += ':';
    list += entry;
  };
  const auto is_for_heap = [&](shared::Libc libc) {
    return base_name(library) == shared::library_for(libc, true);
  };
  const bool goes_first = is_for_heap(shared::Libc::glibc) || is_for_heap(shared::Libc::musl);
  if (goes_first) append(library);
  std::ranges::replace(existing, ' ', ':');
  for (std::string_view rest = existing; !rest.empty();) {
    const std::string_view entry = take_field(rest, ':');
    if (std::ranges::none_of(shared::kLibraries,
                             [&](const char* build) { return base_name(entry) == build; }))
      append(entry);
  }
  if (!goes_first) append(library);
  return list;
}

std::string session_variable(const capture::Listener& listener, const LaunchSettings& settings) {
  shared::Session session = listener.session();
  const capture::SamplingRate rate = capture::SamplingRate::on_this_machine(settings.frequency_hz);
  session.timer_interval_ns = rate.timer_interval_ns();
  session.period_ns = static_cast<uint64_t>(rate.period_ns);
  session.tick_ns = static_cast<uint64_t>(rate.tick_ns);
  session.heap_interval = settings.heap_interval();
  if (!settings.chosen_heap_interval) session.flags |= shared::kHeapBudget;
  capture::try_filters(session);
  if (settings.restore_preload) session.flags |= shared::kRestorePreload;
  static_assert(analysis::kNode.setting == shared::kNodeMapFlags &&
                analysis::kJvm.setting.find(shared::kJvmMapFlags) != std::string_view::npos);
  if (settings.jit) session.flags |= shared::kJit;
  char text[shared::kSessionTextLength + 1];
  shared::format_session(session, text);
  return text;
}

std::vector<std::string> runtime_variables(const LaunchSettings& settings) {
  std::vector<std::string> entries;
  if (!settings.jit) return entries;
  for (const analysis::Runtime* runtime : analysis::kRuntimes) {
    const std::string own = analysis::own_setting(*runtime);
    if (own.empty()) {
      entries.push_back(fmt::format("{}={}", runtime->variable, runtime->setting));
    } else if (!runtime->own_request.empty()) {
      // The user's flags come last, and so prevail.
      entries.push_back(fmt::format("{}={} {}", runtime->variable, runtime->setting, own));
    }
  }
  return entries;
}

std::vector<std::string> program_environment(const std::string& library, const std::string& session,
                                             const std::vector<std::string>& others) {
  const std::string preload_prefix = "LD_PRELOAD=";
  const std::string session_prefix = fmt::format("{}=", shared::kSessionVariable);
  std::vector<std::string> environment;
  std::string existing;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto replaces_it = [text](const std::string& other) {
      return text.starts_with(other.substr(0, other.find('=') + 1));
    };
    if (text.starts_with(preload_prefix)) {
      existing = text.substr(preload_prefix.size());
    } else if (!text.starts_with(session_prefix) && std::ranges::none_of(others, replaces_it)) {
      environment.emplace_back(text);
    }
  }
  if (const std::string list = preload_list(existing, library); !list.empty()) {
    environment.push_back(preload_prefix + list);
  }
  environment.push_back(session_prefix + session);
  environment.insert(environment.end(), others.begin(), others.end());
  return environment;
}

}  // namespace prof::launch
