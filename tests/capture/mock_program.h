#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/capture/shared_mapping.h"
#include "preload/shared/records.h"
#include "preload/shared/session.h"

namespace prof::test {

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// A shared::StackBlock full of one byte.
std::string stack_block(uint64_t address, char fill);

// Connects to the session's socket and says nothing.
Descriptor connect_to(const shared::Session& session, shared::MessageType type = shared::MessageType::hello);

struct MockThread {
  static constexpr uint64_t kStackTop = 0x7000'0000;

  shared::ThreadSlot* slot = nullptr;
  shared::RingWriter events;
  shared::RingWriter samples;

  template <class Record>
  void event(shared::RecordType type, const Record& record, const std::string& text = "") {
    write(events, type, bytes_of(record) + text + '\0');
  }
  // Each takes a millisecond of CPU time, and has its program counter in no mapping.
  void sample(int64_t time_ns, const std::string& blocks = "", const std::vector<shared::Label>& labels = {});
  void end() const;

  static void write(shared::RingWriter& ring, shared::RecordType type, std::string bytes);

  int64_t cpu_ns = 0;
};

// Plays libprof.so's part in this process, well or badly.
class MockProgram {
 public:
  static constexpr shared::RegionGeometry kGeometry{128, 4096, 16384};

  explicit MockProgram(const shared::Session& session, int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);

  // Claims the lowest free slot.
  MockThread start_thread(uint32_t process = 0, pid_t pid = getpid());
  // The first thread, with its process's first event.
  MockThread start(const std::string& path, int64_t start_cpu_ns = 0);

  // Sends `message` and the region.
  void say_hello() const { send(message.type, file_.get()); }
  void send_file(int file) const { send(shared::MessageType::file, file); }
  // As exit and exec do.
  void abandon();

  shared::RegionHeader& header() const { return *reinterpret_cast<shared::RegionHeader*>(memory_.get()); }
  char* rings(uint32_t slot) const { return memory_.get() + kGeometry.slot_offset(slot); }

  shared::Message message{};

 private:
  void send(shared::MessageType type, int descriptor) const;

  shared::Session session_;
  Descriptor file_;
  capture::SharedMapping memory_;
};

}  // namespace prof::test
