#include "tests/capture/mock_program.h"

#include <sys/socket.h>

#include <cstring>

#include "collector/base/clock.h"
#include "collector/base/error.h"

namespace prof::test {

using namespace capture;

std::string stack_block(uint64_t address, char fill) {
  return bytes_of(address) + std::string(shared::kBlockBytes, fill);
}

Descriptor connect_to(const shared::Session& session, shared::MessageType type) {
  Descriptor line(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const shared::SocketAddress address(session, type);
  if (connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw system_error("cannot connect");
  }
  return line;
}

void MockThread::write(shared::RingWriter& ring, shared::RecordType type, std::string bytes) {
  bytes.resize((bytes.size() + 7) / 8 * 8);
  const shared::RingWriter::Space space = ring.reserve(bytes.size());
  if (space.size < bytes.size()) throw Error("the ring is full");
  bytes.copy(space.data, bytes.size());
  ring.commit(static_cast<uint32_t>(type), bytes.size());
}

void MockThread::sample(int64_t time_ns, const std::string& blocks,
                        const std::vector<shared::Label>& labels) {
  const shared::SampleRecord record{
      .time_ns = time_ns,
      .cpu_ns = cpu_ns + kMillisecondNs,
      .previous_cpu_ns = cpu_ns,
      .outline_from = kStackTop,
      .block_count = static_cast<uint32_t>(blocks.size() / sizeof(shared::StackBlock)),
      .label_count = static_cast<uint32_t>(labels.size())};
  cpu_ns = record.cpu_ns;
  std::string bytes = bytes_of(record);
  for (const shared::Label& label : labels) bytes += bytes_of(label);
  write(samples, shared::RecordType::sample, bytes + blocks);
}

void MockThread::end() const {
  slot->end_ns = monotonic_now_ns();
  slot->end_cpu_ns = cpu_ns;
  slot->state = shared::SlotState::ended;
}

MockProgram::MockProgram(const shared::Session& session, int seals)
    : message{shared::kProtocolVersion,
              shared::MessageType::hello,
              {session.secret[0], session.secret[1]},
              kGeometry},
      session_(session),
      file_(memfd_create("mock", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (ftruncate(file_.get(), kGeometry.file_bytes()) != 0 || fcntl(file_.get(), F_ADD_SEALS, seals) != 0) {
    throw system_error("cannot make a region");
  }
  memory_ = map_shared(file_, 0, kGeometry.file_bytes(), PROT_READ | PROT_WRITE);
}

MockThread MockProgram::start_thread(uint32_t process, pid_t pid) {
  uint32_t index = 0;
  while ((header().used[index / 64].fetch_or(uint64_t{1} << index % 64) >> index % 64 & 1) != 0) ++index;
  shared::ThreadSlot* slot = shared::slots_of(&header()) + index;
  slot->process = process;
  slot->pid = slot->tid = pid;
  slot->start_ns = monotonic_now_ns();
  slot->stack_top = MockThread::kStackTop;
  slot->state = shared::SlotState::live;
  return {slot,
          {&slot->events, rings(index), kGeometry.event_ring_bytes},
          {&slot->samples, rings(index) + kGeometry.event_ring_bytes, kGeometry.sample_ring_bytes}};
}

MockThread MockProgram::start(const std::string& path, int64_t start_cpu_ns) {
  MockThread thread = start_thread();
  thread.cpu_ns = thread.slot->start_cpu_ns = start_cpu_ns;
  const shared::ProcessStartRecord record{.time_ns = monotonic_now_ns(),
                                          .text_bytes = static_cast<uint32_t>(path.size() + 1)};
  thread.event(shared::RecordType::process_start, record, path);
  return thread;
}

void MockProgram::send(shared::MessageType type, int descriptor) const {
  const size_t bytes = sizeof descriptor;
  std::vector<char> control(CMSG_SPACE(bytes));
  shared::Message copy = message;
  copy.type = type;
  iovec body{&copy, sizeof copy};
  const msghdr header{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const cmsghdr rights{CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(control.data(), &rights, sizeof rights);
  std::memcpy(control.data() + CMSG_LEN(0), &descriptor, bytes);
  if (sendmsg(connect_to(session_, type).get(), &header, MSG_NOSIGNAL) < 0)
    throw system_error("cannot say hello");
}

void MockProgram::abandon() {
  memory_.reset();
  file_.reset();
}

}  // namespace prof::test
