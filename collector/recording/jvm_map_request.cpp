#include "collector/recording/jvm_map_request.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <csignal>

#include "collector/analysis/runtimes.h"
#include "collector/base/proc.h"
#include "collector/base/process_maps.h"
#include "collector/base/regular_file.h"
#include "collector/base/text.h"
#include "collector/elf/byte_cursor.h"

namespace prof::recording {
namespace {

using namespace std::string_view_literals;

// The protocol's version, the operation and its three arguments.
constexpr std::string_view kPerfMapCommand = "1\0jcmd\0Compiler.perfmap\0\0\0"sv;
constexpr size_t kMostCounterBytes = 256 << 10;  // four times the default

// The file in which the JVM publishes its flags and counters. Empty if it has none.
std::string read_jvm_counters(pid_t pid, pid_t inner_pid) {
  const auto is_counters = [](const MapsEntry& entry) { return entry.path.starts_with("/tmp/hsperfdata_"); };
  for (const MapsEntry& entry : parse_maps(read_process_file(pid, "maps"), is_counters)) {
    // A tool such as jstat also maps those of other JVMs.
    if (base_name(entry.path) == std::to_string(inner_pid))
      return read_file_range(open_mapped_file(pid, entry), 0, kMostCounterBytes);
  }
  return {};
}

// False after -XX:+DisableAttachMechanism. SIGQUIT would then print every thread's stack.
bool says_it_can_be_attached(std::string_view counters) {
  // An entry's name follows its header, which ends with the offset of the value.
  constexpr size_t kHeaderBytes = 20;
  const size_t name = counters.find("sun.rt.jvmCapabilities\0"sv);
  if (name == std::string_view::npos || name < kHeaderBytes) return false;
  const auto value_offset = elf::ByteCursor(counters, name - 4).read<uint32_t>();
  return elf::ByteCursor(counters, name - kHeaderBytes + value_offset).read<char>() == '1';
}

// A program that embeds the JVM may have put a handler of its own on SIGQUIT.
bool has_java_launcher(pid_t pid) {
  const auto is_launcher = [](const MapsEntry& entry) { return base_name(entry.path) == "libjli.so"; };
  return !parse_maps(read_process_file(pid, "maps"), is_launcher).empty();
}

// False under -Xrs and early in the start, when SIGQUIT is fatal, for a stopped process, and once the JVM has
// a listener, when the signal prints every thread's stack.
bool starts_listener_on_sigquit(pid_t pid) {
  bool dispatches = false;
  for (const pid_t tid : capture::list_threads(pid)) {
    const capture::ThreadStat stat = capture::read_thread_stat({pid, tid}).value_or(capture::ThreadStat{});
    if (stat.name == "Attach Listener" || stat.is_stopped()) return false;
    if (stat.name != "Signal Dispatch") continue;
    dispatches = capture::read_thread_status({pid, tid}).value_or(capture::ThreadStatus{}).handles(SIGQUIT);
  }
  return dispatches;
}

}  // namespace

JvmMapRequest::JvmMapRequest(const capture::CapturedProcess& process, bool wanted)
    : outer_pid_(process.outer_pid),
      socket_name_(fmt::format(".java_pid{}", process.pid)),
      trigger_name_(fmt::format(".attach_pid{}", process.pid)) {
  if (process.proc_id == 0 || process.gone || process.in_exec) return;
  const std::string counters = read_jvm_counters(process.proc_id, process.pid);
  const std::vector<std::string> settings = {counters, read_process_file(process.proc_id, "cmdline"),
                                             read_process_file(process.proc_id, "environ")};
  if (!wanted && !analysis::has_flag(settings, analysis::kJvm.own_request)) return;
  const std::string folder = fmt::format("/proc/{}", process.proc_id);
  temporary_folder_.reset(open((folder + "/root/tmp").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  if (!temporary_folder_ || stat(folder.c_str(), &status) != 0) return;
  owner_ = status.st_uid;
  if (has_socket() || start_listener(process, counters)) state_ = State::pending;
}

bool JvmMapRequest::start_listener(const capture::CapturedProcess& process, const std::string& counters) {
  if (!process.watch || !has_java_launcher(process.proc_id) || !says_it_can_be_attached(counters) ||
      !starts_listener_on_sigquit(outer_pid_))
    return false;
  // The JVM takes the signal for this purpose only while the file is there, and its own user's.
  const Descriptor trigger(
      openat(temporary_folder_.get(), trigger_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!trigger) return false;
  if (fchown(trigger.get(), owner_, static_cast<gid_t>(-1)) != 0) {
    unlinkat(temporary_folder_.get(), trigger_name_.c_str(), 0);
    return false;
  }
  process.watch->send_signal(SIGQUIT);
  return made_trigger_ = true;
}

bool JvmMapRequest::has_socket() const {
  struct stat status {};
  return fstatat(temporary_folder_.get(), socket_name_.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

// Anyone can make a file of that name, so both it and its listener must prove to be the JVM's.
bool JvmMapRequest::send_command() {
  const Descriptor file(
      openat(temporary_folder_.get(), socket_name_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISSOCK(status.st_mode) || status.st_uid != owner_) return false;
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(+address.sun_path, "/proc/self/fd/{}", file.get());
  socket_.reset(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  ucred peer{};
  socklen_t size = sizeof peer;
  return connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == outer_pid_ &&
         send(socket_.get(), kPerfMapCommand.data(), kPerfMapCommand.size(), MSG_NOSIGNAL) ==
             std::ssize(kPerfMapCommand);
}

JvmMapRequest::State JvmMapRequest::advance() {
  if (state_ != State::pending) return state_;
  if (!socket_) {
    if (!has_socket()) return state_;
    if (made_trigger_) unlinkat(temporary_folder_.get(), trigger_name_.c_str(), 0);
    if (!send_command()) return state_ = State::failed;
  }
  // The answer comes when the map is written, and starts with a status.
  std::array<char, 256> answer{};
  if (recv(socket_.get(), answer.data(), answer.size(), 0) < 0 && errno == EAGAIN) return state_;
  return state_ = answer[0] == '0' ? State::answered : State::failed;
}

}  // namespace prof::recording
