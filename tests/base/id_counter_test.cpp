#include "collector/base/id_counter.h"

#include <catch2/catch.hpp>

namespace prof::test {

TEST_CASE("ids start again before they run out, without those still in use") {
  IdCounter counter(UINT32_MAX - 2);
  std::vector<uint32_t> ids(5);
  for (uint32_t& id : ids) id = counter.next([] { return IdCounter::Ids{1, 3, 4}; });
  CHECK(ids == std::vector<uint32_t>{UINT32_MAX - 2, UINT32_MAX - 1, 2, 5, 6});
}

}  // namespace prof::test
