#include <catch2/catch.hpp>

#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

Profile profile_with_a_held_lock() {
  const std::string take =
      "+std::mutex::lock;pthread_mutex_lock@libc.so.6;__lll_lock_wait@libc.so.6;[waiting: futex]";
  return ProfileBuilder()
      .folded("main:1;pthread_join@libc.so.6;[waiting: futex] 1000")
      .thread("reader")
      .folded("read_row:5;query:20;" + take +
              " 600\nread_row:5;query:21;usleep@libc.so.6;[waiting: nanosleep] 400")
      .thread("writer")
      .folded("write_row:9;query:20;" + take + " 300\nwrite_row:10;[waiting: fsync] 700")
      .thread("pool")
      .folded("serve:30;pthread_cond_wait@libc.so.6;[waiting: futex] 1000")
      .thread("gate")
      .folded("admit:40;sem_wait@libc.so.6;[waiting: futex] 1000")
      .build();
}

}  // namespace

TEST_CASE("locks are listed by the user's line, with what else its function did, and doubtful ones last") {
  const SavedProfile saved(profile_with_a_held_lock());
  CHECK_THAT(saved.output("report", {"--locks"}), Contains("locks took 900 ms (18.0%)") && Contains(R"(
18.0%  900 ms  query at app.c:20
                 this function also spent 400 ms in [waiting: nanosleep] at app.c:21
20.0%  1.00 s  admit at app.c:40 (perhaps not a lock)
)") && Contains("600 ms  [waiting: futex]") && Contains("write_row") &&
                                                      !Contains("__lll_lock_wait"));
  CHECK_THAT(saved.output("report", {"--locks", "--own-code"}),
             Contains("read_row") && !Contains("sem_wait"));
}

TEST_CASE("hiding idle threads keeps the stuck ones, and says what it hid") {
  const SavedProfile saved(profile_with_a_held_lock());
  CHECK_THAT(
      saved.output("report", {"--locks", "--hide-idle"}),
      Contains("locks took 900 ms (30.0%)") && Contains("Hidden: 2 idle threads with 2.00 s of wall time: "
                                                        "main, pool. They waited 1.00 s for a condition"));
  CHECK_THAT(saved.output("report", {"--locks", "--hide-idle", "--to", "250ms", "--thread", "pool"}),
             Contains("Hidden: 1 idle thread with 250 ms of wall time: pool."));
  CHECK_THAT(saved.output("report", {"--locks", "--hide-idle", "--thread", "reader"}),
             Contains("No idle thread is hidden"));
  CHECK_THAT(saved.output("export", {"--metric", "wall", "--hide-idle"}),
             Contains("__lll_lock_wait") && Contains("fsync") && !Contains("serve"));
}

}  // namespace prof::test
