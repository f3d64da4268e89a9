#include "collector/remote/push_target.h"

#include <catch2/catch.hpp>
#include <filesystem>

#include "tests/support/files.h"

namespace prof::remote {
namespace {

using Catch::Contains;

PushTarget target_of(const std::string& url, const PushSecrets& secrets = {}) {
  return PushTarget({.push = url}, secrets, "/bin/app");
}

}  // namespace

TEST_CASE("a URL leads to /ingest, and shows no credentials") {
  CHECK(target_of("http://host:4040").endpoint() == "http://host:4040/ingest");
  CHECK(target_of("https://[::1]/pyroscope/").endpoint() == "https://[::1]/pyroscope/ingest");
  CHECK(target_of("http://host/ingest").endpoint() == "http://host/ingest");
  PushTarget target = target_of("https://user:hunter%402@host");
  CHECK(target.endpoint() == "https://host/ingest");
  CHECK(target.post(0, 1, "").credentials == "user:hunter@2");
  CHECK(target.hide_secrets("hunter@2 dXNlcjpodW50ZXJAMg==") == "[hidden] [hidden]==");
  CHECK_FALSE(target.post(0, 1, "").direct);
  CHECK(target_of("http://127.0.0.2:1").post(0, 1, "").direct);

  for (const char* url :
       {"user:hunter2@host", "file:///hunter2", "http://", "http://user:hunter2", "http://a:1/hunter2@b",
        "http://host?token=hunter2", "http://host/hunter2\r\nA: b", "http://host:0/hunter2"})
    CHECK_THROWS_WITH(target_of(url), Contains("URL") && !Contains("hunter2"));
}

TEST_CASE("a name or label that the server's syntax cannot hold is refused") {
  CHECK_THAT(PushTarget({.push = "http://h"}, {}, "/a/g++ {x=y}").post(1, 2, "").url,
             Contains("?name=g____x_y_%7B%7D&from=1&until=2&"));
  CHECK_THROWS_WITH(PushTarget({.push = "http://h", .service = "a{b=c}"}, {}, ""),
                    Contains("service's name"));
  for (const std::string& label :
       std::vector<std::string>{"a", "a=", "=b", "thread=x", "a-b=c", "1a=b", "__name__=x", "a=b,c=d", "a=b}",
                                "a=b\nc", "a=\xff", "a=" + std::string(2049, 'b')})
    CHECK_THROWS_WITH(PushTarget({.push = "http://h", .labels = {label}}, {}, ""),
                      Contains("cannot push the label"));
  CHECK_THROWS_WITH(PushTarget({.push = "http://h", .labels = {"a.b=1", "a_b=2"}}, {}, ""),
                    Contains("another label"));
  launch::RemoteSettings many{.push = "http://h"};
  while (many.labels.size() < 25) many.labels.push_back("k" + std::to_string(many.labels.size()) + "=v");
  CHECK_THROWS_WITH(PushTarget(many, {}, ""), Contains("more than 24 labels"));
}

TEST_CASE("headers come from the environment and from a file that may be replaced") {
  using Headers = std::vector<std::string>;
  const test::TempFolder folder;
  const std::string file = folder.write("headers", "# a comment\r\n\r\nAuthorization:  Bearer first \r\n");
  PushTarget target({.push = "http://h", .headers_file = file}, {.headers = "A: 1\nB: x:y"}, "");
  CHECK(target.post(0, 1, "").headers == Headers{"A: 1", "B: x:y", "Authorization: Bearer first"});
  folder.write("headers", "Authorization: Bearer second");
  CHECK(target.post(0, 1, "").headers.back() == "Authorization: Bearer second");
  std::filesystem::remove(file);
  CHECK(target.post(0, 1, "").headers.back() == "Authorization: Bearer second");
  CHECK(target.hide_secrets("bad token second") == "bad token [hidden]");

  CHECK_THROWS_WITH(PushTarget({.push = "http://h", .headers_file = file}, {}, ""), Contains("No such file"));
  CHECK_THROWS_WITH(PushTarget({.push = "http://h", .headers_file = "/dev/zero"}, {}, ""),
                    Contains("too long"));
  for (const std::string line : {"hunter2", "Bearer hunter2: x", "A: hunter2\rB: c", "hunter2:"})
    CHECK_THROWS_WITH(target_of("http://h", {.headers = "A: b\n" + line}),
                      Contains("line 2") && !Contains("hunter2"));
  CHECK_THROWS_WITH(target_of("http://h", {.credentials = "hunter2"}), "PROF_PUSH_AUTH is not USER:PASSWORD");
}

}  // namespace prof::remote
