// How a process finds and joins a recording.
//
// The collector listens on abstract SOCK_SEQPACKET sockets. A process connects without blocking, checks who
// listens, sends one Message with its descriptors, and hangs up. The names are public, so each message
// carries the secret from the environment, which only the same user can read.
//
// The names belong to one network namespace. A process that is about to enter another connects first, then
// opens sockets of the same names there, and sends them to the collector.
//
// Under bare LD_PRELOAD the first process runs `prof collect --pid PID --program PATH [--heap]`, detached,
// with its PROF_* settings in the environment, its standard error, and a pipe as descriptor 3. The collector
// creates and locks the output, writes the value of PROF_SESSION to the pipe, then a NUL and NAME=VALUE for
// each other variable that the program is to have, and closes the pipe and standard error. If it writes
// nothing, the program runs unprofiled.
#pragma once

#include <cstdint>

#include "preload/shared/region.h"

namespace prof::shared {

inline constexpr const char* kSessionVariable = "PROF_SESSION";
inline constexpr uint32_t kProtocolVersion = 9;

inline constexpr int kNetnsCookie = 71;  // SO_NETNS_COOKIE, since Linux 5.14

enum SessionFlags : uint64_t {
  kRestorePreload = 1,  // put the preload back where an exec's environment lacks it
  kJit = 2,             // the runtimes' variables were given the flags below
  kNoMincore = 4,       // the collector's seccomp filters forbid it
  kHeapBudget = 8,      // nobody chose the heap's interval, so it may grow to save time
};

// In each, the first flag asks for a perf map, and the second tells it from a user's own.
inline constexpr const char* kNodeMapFlags = "--perf-basic-prof --interpreted-frames-native-stack";
inline constexpr const char* kJvmMapFlags = "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer";

struct Session {
  uint64_t name;
  uint64_t secret[2];
  uint64_t collector_uid;
  uint64_t collector_pid;
  uint64_t collector_inode;    // of its pidfd, which from Linux 6.9 tells it in any namespace; else 0
  uint64_t network;            // the collector's namespace, as kNetnsCookie gives it
  uint64_t system_libraries;   // identity_of the collector's kSystemLibraries
  uint64_t mount_namespace;    // the inode of the collector's kOwnMountNamespace
  uint64_t timer_interval_ns;  // the first expiry is at a random point within one interval
  uint64_t period_ns;          // asked for
  uint64_t tick_ns;
  uint64_t heap_interval;  // 0 without the heap
  uint64_t flags;
  uint64_t tried_filters;     // the collector's number of seccomp filters, if process_vm_readv and _writev
                              // survive them
  uint64_t waiting_pid;       // set by the process that started the collector, and kept across its execs
  uint64_t keeper_pid;        // set if that is process 1; see preload/process/keeper.h
  uint64_t keeper_namespace;  // the inode of its pid namespace, or 0
};

inline constexpr const char* kSystemLibraries = "/usr/lib";
inline constexpr const char* kSystemDebugDirectory = "/usr/lib/debug";
inline constexpr const char* kOwnMountNamespace = "/proc/self/ns/mnt";
constexpr uint64_t identity_of(uint64_t device, uint64_t inode) { return device << 40 ^ inode; }

// Writes 16 digits.
inline void write_hex(uint64_t value, char* text) {
  for (int i = 15; i >= 0; --i, value >>= 4) text[i] = "0123456789abcdef"[value & 15];
}

// The variable's value is the session's words in hexadecimal.
inline constexpr int kSessionWords = sizeof(Session) / sizeof(uint64_t);
inline constexpr int kSessionTextLength = kSessionWords * 16;

inline void format_session(const Session& session, char (&text)[kSessionTextLength + 1]) {
  uint64_t words[kSessionWords];
  __builtin_memcpy(words, &session, sizeof words);
  char* next = text;
  for (const uint64_t word : words) {
    write_hex(word, next);
    next += 16;
  }
  *next = '\0';
}

inline bool parse_session(const char* text, Session& session) {
  uint64_t words[kSessionWords] = {};
  for (int i = 0; i < kSessionTextLength; ++i) {
    const char c = text[i];
    const bool decimal = c >= '0' && c <= '9';
    if (!decimal && (c < 'a' || c > 'f')) return false;
    words[i / 16] = words[i / 16] << 4 | static_cast<uint64_t>(decimal ? c - '0' : c - 'a' + 10);
  }
  __builtin_memcpy(&session, words, sizeof words);
  return text[kSessionTextLength] == '\0';
}

enum class MessageType : uint32_t {
  hello,    // with the shared region. Slot 0 is live, and holds the start and the modules
  file,     // with a module's file, which a ModuleLoadRecord names by device and inode. A process with
            // mounts of its own adds the file's folder, and then its kSystemDebugDirectory
  exiting,  // the process that started the collector waits for RegionHeader::file_complete
  leaving,  // process 1 does the same, before it execs a program that cannot be profiled
  fork,     // from a fork that may be in another pid namespace, before it takes a slot
  network,  // with the listening sockets for hello and file, or with none if their names were taken
};
inline constexpr int kMaxDescriptors = 3;

// A waiting connection holds a descriptor in flight. The kernel counts those for the whole user, and refuses
// to pass any more once they exceed the sender's limit, often 1,024. These leave the user's programs half of
// that, or 300 if every file comes with its folders.
constexpr int backlog_for(MessageType type) { return type == MessageType::file ? 100 : 400; }

// A sockaddr_un with no trailing padding: pass its size as the length. Files have a socket of their own, so
// that a burst of them, which the collector can do without, keeps no process from joining.
struct SocketAddress {
  uint16_t family = 1;  // AF_UNIX
  char path[24] = {'\0', 'p', 'r', 'o', 'f', '-'};

  SocketAddress(const Session& session, MessageType type) {
    write_hex(session.name, path + 6);
    path[22] = '-';
    path[23] = type == MessageType::file ? 'f' : 'p';
  }
};

struct Message {
  uint32_t version;
  MessageType type;
  uint64_t secret[2];
  RegionGeometry geometry;
  uint32_t process;  // the sender's number within its region
  uint64_t region_inode;
};

}  // namespace prof::shared
