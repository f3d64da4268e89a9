#include "collector/remote/remote.h"

#include <fmt/format.h>

#include "collector/base/terminal.h"
#include "collector/remote/listening_socket.h"
#include "collector/remote/scrape_handler.h"
#include "collector/remote/segment_forwarder.h"

namespace prof::remote {
namespace {

constexpr std::chrono::nanoseconds kUsualPushPeriod = std::chrono::seconds(10);
constexpr std::chrono::nanoseconds kLongestPushPeriod = std::chrono::seconds(60);

class HttpRemote final : public launch::Remote {
 public:
  HttpRemote(const launch::RemoteSettings& settings, const std::string& program, uint64_t session_name)
      : session_name_(session_name),
        recording_{settings.has_heap, settings.is_idle},
        push_period_(std::min(settings.rotation.value_or(kUsualPushPeriod), kLongestPushPeriod)) {
    if (!settings.push.empty()) {
      const PushSecrets secrets{environment_value(launch::kPushHeadersVariable),
                                environment_value(launch::kPushAuthVariable)};
      target_.emplace(settings, secrets, program);
      client_.emplace();
    }
    if (!settings.listen.empty()) port_ = listen_on(settings.listen);
  }

  void start(Notify notify) override {
    if (port_.socket) {
      scrapes_.emplace(session_name_, recording_);
      server_.emplace(std::move(port_.socket), std::bind_front(&ScrapeHandler::answer, &*scrapes_));
      if (port_.port_was_picked) notify(fmt::format("serving http://{}{}", port_.address, kProfilePath));
    }
    if (target_) {
      forwarder_.emplace(
          session_name_, push_period_,
          std::make_unique<Pusher>(std::move(*target_), std::move(*client_), std::move(notify)));
    }
  }

  void close_port() override {
    if (server_) server_->close_port();
  }

  void finish() override {
    close_port();
    forwarder_.reset();
    server_.reset();
  }

 private:
  uint64_t session_name_;
  ScrapeHandler::Recording recording_;
  std::chrono::nanoseconds push_period_;
  // These three wait for start().
  ListeningSocket port_;
  std::optional<PushTarget> target_;
  std::optional<HttpClient> client_;

  std::optional<ScrapeHandler> scrapes_;
  std::optional<HttpServer> server_;
  std::optional<SegmentForwarder> forwarder_;
};

}  // namespace

std::unique_ptr<launch::Remote> open_remote(const launch::RemoteSettings& settings,
                                            const std::string& program, uint64_t session_name) {
  return std::make_unique<HttpRemote>(settings, program, session_name);
}

}  // namespace prof::remote
