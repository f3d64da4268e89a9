#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <random>

#include "collector/base/proc.h"
#include "collector/base/regular_file.h"
#include "collector/recording/mapping_history.h"
#include "collector/recording/module_catalog.h"
#include "tests/support/files.h"

namespace prof::test {

using namespace capture;
using namespace recording;
using namespace unwinding;

namespace {

uint32_t tag_at(const MappingHistory& history, int64_t time_ns, uint64_t address) {
  const CodeMapping* mapping = history.at(time_ns).find({address});
  return mapping != nullptr ? mapping->tag : kNone;
}

// This program's code, as the library would tell it.
ModuleLoaded own_code(const std::string& path) {
  const auto here = reinterpret_cast<uint64_t>(&tag_at);
  for (const MapsEntry& entry : parse_maps(read_process_file(getpid(), "maps"), &MapsEntry::executable)) {
    if (entry.start <= here && here < entry.end)
      return {entry.start, entry.end, entry.file_offset, 0, 0, "", path};
  }
  throw std::logic_error("this function is in no mapping");
}

TEST_CASE("every moment sees the library that was there, however late its load is told") {
  constexpr uint64_t kPlaces = 4;
  std::mt19937 random(6);
  MappingHistory history;
  std::vector<std::array<uint32_t, kPlaces>> truth{{0, 1, 2, 3}};
  const auto tell_load = [&](uint64_t place) {
    history.load({{place * 100}, {place * 100 + 100}, nullptr, 0, truth.back()[place]});
  };
  for (uint32_t time = 1; time < 500; ++time) {
    const uint64_t place = random() % kPlaces;
    const bool replaced = random() % 2 == 0;
    tell_load(place);
    truth.push_back(truth.back());
    if (!replaced) continue;
    history.unload(time, {place * 100}, {place * 100 + 100});
    REQUIRE(tag_at(history, time, place * 100) == kNone);
    truth.back()[place] = time + kPlaces;
  }
  for (uint64_t place = 0; place < kPlaces; ++place) tell_load(place);
  history.forget_before(200);
  for (uint32_t time = 200; time < truth.size(); ++time) {
    for (uint64_t place = 0; place < kPlaces; ++place) {
      REQUIRE(tag_at(history, time, place * 100 + 50) == truth[time][place]);
    }
  }
}

TEST_CASE("a fork keeps the mappings of its moment") {
  MappingHistory parent;
  parent.load({{100}, {200}, nullptr, 0, 1});
  parent.unload(20, {100}, {200});
  parent.load({{100}, {200}, nullptr, 0, 2});
  CHECK(tag_at(MappingHistory(parent.at(10)), 30, 150) == 1);
  CHECK(parent.unloaded_since(15, {150}, {300}));
  CHECK_FALSE(parent.unloaded_since(15, {200}, {300}));
  CHECK_FALSE(parent.unloaded_since(25, {150}, {300}));
}

TEST_CASE("a module that is a FIFO, a device or a folder is not opened, whether named or sent") {
  const TempFolder folder;
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  ModuleCatalog catalog;
  for (const std::string& path : {folder / "fifo", std::string("/dev/zero"), folder.path()}) {
    CHECK_FALSE(open_regular_file(path));
    Descriptor sent(open(path.c_str(), O_RDONLY | O_NONBLOCK));
    struct stat status {};
    REQUIRE(fstat(sent.get(), &status) == 0);
    catalog.offer({std::move(sent)});
    const CodeMapping mapping =
        catalog.map(0, ModuleLoaded{0x1000, 0x2000, 0, status.st_dev, status.st_ino, "", path});
    CHECK_FALSE(mapping.module);
    CHECK(catalog.module(mapping.tag).path == path);
  }
  CHECK_FALSE(open_regular_file("/proc/self/status"));
}

TEST_CASE("a link to a regular file is followed unless that is forbidden") {
  const TempFolder folder;
  REQUIRE(symlink(folder.write("file", "text").c_str(), (folder / "link").c_str()) == 0);
  const Descriptor directory(open(folder.path().c_str(), O_PATH | O_CLOEXEC));
  CHECK(read_file_range(open_regular_file("link", directory.get()), 0, 10) == "text");
  CHECK(open_regular_file("file", directory.get(), O_NOFOLLOW));
  CHECK_FALSE(open_regular_file("link", directory.get(), O_NOFOLLOW));
}

TEST_CASE("a file is used only if its build id is the one in the process, and is then shared") {
  ModuleCatalog catalog;
  ModuleLoaded loaded = own_code("/proc/self/exe");
  const CodeMapping first = catalog.map(0, loaded);
  REQUIRE(first.module);
  loaded.build_id = "0123";
  CHECK_FALSE(catalog.map(0, loaded).module);
  loaded.build_id = first.module->build_id();
  loaded.path = "/no/longer/there";
  CHECK(catalog.map(0, loaded) == first);
}

TEST_CASE("a file is closed once nothing maps it, unless a frame lies in it") {
  ModuleCatalog catalog;
  CodeMapping mapping = catalog.map(0, own_code("/proc/self/exe"));
  const std::weak_ptr<UnwindModule> file = mapping.module;
  const int use = GENERATE(0, 1, 2);
  if (use == 1) catalog.module(mapping.tag).id = 0;
  if (use != 2) mapping = {};
  catalog.close_unused();
  catalog.close_unused();
  CHECK(file.expired() == (use == 0));
}

TEST_CASE("a file that cannot be opened is closed once nothing maps it, and forgotten long after") {
  ModuleCatalog catalog;
  const auto map_with_frames = [&](ModuleId id) {
    CodeMapping mapping = catalog.map(0, ModuleLoaded{.start = 1, .end = 2, .path = "/no/file", .bias = id});
    catalog.module(mapping.tag).id = id;
    catalog.module(mapping.tag).is_with_symbolizer = true;
    return mapping;
  };
  const uint32_t tag = map_with_frames(0).tag;
  CHECK(catalog.close_unused() == std::vector<ModuleId>{0});
  const CodeMapping lasting = map_with_frames(0);
  CHECK(lasting.tag == tag);
  CHECK_FALSE(lasting.module);

  std::vector<ModuleId> forgotten;
  constexpr ModuleId kFiles = 2 * ModuleCatalog::kClosedFilesKept;
  for (ModuleId id = 1; id <= kFiles; ++id) {
    map_with_frames(id);
    if (id % 16 != 0) continue;
    REQUIRE(catalog.close_unused().size() == 16);
    std::ranges::copy(catalog.forget_closed(), std::back_inserter(forgotten));
  }
  CHECK(catalog.size() < kFiles * 2 / 3);
  CHECK(catalog.size() + forgotten.size() == kFiles + 1);
  CHECK(forgotten.front() == 1);
  CHECK(catalog.module(lasting.tag).is_with_symbolizer);
}

TEST_CASE("a file without frames is forgotten as it is closed") {
  ModuleCatalog catalog;
  const uint32_t tag = catalog.map(0, own_code("/proc/self/exe")).tag;
  catalog.map(0, ModuleLoaded{.start = 1, .end = 2, .path = "/no/file"});
  catalog.close_unused();
  CHECK(catalog.size() == 0);
  CHECK(catalog.map(0, own_code("/proc/self/exe")).tag != tag);
}

TEST_CASE("generated code that has been unmapped leaves the mappings, but not those of its time") {
  MappingHistory history;
  history.load({{1}, {2}, nullptr, 0, 7});
  const std::vector<MapsEntry> lasting{{.start = 10, .end = 15}};
  for (uint64_t time = 1; time <= 1000; ++time) {
    const auto now_ns = static_cast<int64_t>(time);
    history.drop_vanished_code(now_ns, lasting);
    history.load({.start = {10 * time}, .end = {10 * time + 5}, .kind = CodeKind::generated});
    if (time > 1) REQUIRE(history.at(now_ns - 1).find({10 * (time - 1)}) != nullptr);
    history.forget_before(now_ns);
  }
  CHECK(history.latest().mappings().size() < 100);
  CHECK(tag_at(history, 1000, 1) == 7);
  CHECK(history.latest().find({10}) != nullptr);
}

}  // namespace
}  // namespace prof::test
