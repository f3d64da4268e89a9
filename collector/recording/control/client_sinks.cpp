#include "collector/recording/control/client_sinks.h"

#include "collector/profile/file/framing.h"

namespace prof::recording {
namespace {

constexpr size_t kMostClientBacklogBytes = size_t{64} << 20;

struct Answer {
  explicit Answer(std::shared_ptr<ControlClient> to) : client(std::move(to)) {}
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer() try { client->send(ReplyKind::end); } catch (const std::exception&) {
    return;  // the client takes the closed connection for a failure
  }

  std::shared_ptr<ControlClient> client;
};

class ClientSink final : public Sink {
 public:
  ClientSink(std::shared_ptr<Answer> answer, std::weak_ptr<Sink> previous)
      : answer_(std::move(answer)), previous_(std::move(previous)) {}

  bool is_ready() const override { return previous_.expired(); }

  void write(const SegmentStart& /*start*/, Chunk chunk, Stage stage) override {
    ControlClient& client = *answer_->client;
    if (client.backlog_bytes() > kMostClientBacklogBytes) throw Error("the profile was not read fast enough");
    if (!std::exchange(has_header_, true)) client.send(ReplyKind::data, file_header());
    chunk.finished = stage == Stage::finished;
    if (const std::string message = encode_chunk(chunk); !message.empty())
      client.send(ReplyKind::data, frame_chunk(message));
    if (chunk.finished) client.send(ReplyKind::end_of_segment);
  }

  void abandon(const char* cause) override { answer_->client->send(ReplyKind::error, cause); }

 private:
  std::shared_ptr<Answer> answer_;
  std::weak_ptr<Sink> previous_;
  bool has_header_ = false;
};

}  // namespace

std::function<std::shared_ptr<Sink>()> sinks_for(std::shared_ptr<ControlClient> client) {
  client->send(ReplyKind::data);
  return [answer = std::make_shared<Answer>(std::move(client)), previous = std::weak_ptr<Sink>()]() mutable {
    std::shared_ptr<Sink> sink = std::make_shared<ClientSink>(answer, previous);
    previous = sink;
    return sink;
  };
}

}  // namespace prof::recording
