#include "collector/elf/elf_file.h"

#include <unistd.h>
#include <zlib.h>

#include <catch2/catch.hpp>
#include <cstring>

#include "collector/elf/call_frames.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace prof::test {

using namespace elf;

namespace {

// A library whose entry point is a function of 100 bytes.
struct Library {
  TempFolder folder;
  const std::string path = folder / "lib.so";

  void build(const std::string& cfi_section, const std::string& rework = "") const {
    folder.write("lib.s", ".cfi_sections " + cfi_section +
                              "\n.globl work\nwork: .cfi_startproc\n.fill 100\n.cfi_endproc\n"
                              ".rept 200\n.cfi_startproc\nnop\n.cfi_endproc\n.endr\n");
    const std::string script =
        "gcc -shared -nostdlib -Wl,--build-id=0x01ab23cd,-ework lib.s -o lib.so; " + rework;
    output_of({.arguments = {"sh", "-ec", script}, .directory = folder.path()});
  }

  template <class Change>
  void change_header(Change change) const {
    std::string bytes = read_text(path);
    change(*reinterpret_cast<Elf64_Ehdr*>(bytes.data()));
    folder.write("lib.so", bytes);
  }

  std::unique_ptr<ElfFile> open(ElfFile::Access access = ElfFile::Access::read) const {
    return ElfFile::open(open_regular_file(path), access);
  }
};

bool has_row_at(const std::shared_ptr<Dwarf_CFI>& section, uint64_t address) {
  Dwarf_Frame* row = nullptr;
  const bool found = dwarf_cfi_addrframe(section.get(), address, &row) == 0;
  std::free(row);
  return found;
}

}  // namespace

TEST_CASE_METHOD(Library, "the build id and .eh_frame are found with or without section headers") {
  const auto access = GENERATE(ElfFile::Access::read, ElfFile::Access::map);
  build(".eh_frame");
  SECTION("intact") {}
  SECTION("absent") {
    change_header([](Elf64_Ehdr& header) { header.e_shoff = header.e_shnum = header.e_shstrndx = 0; });
  }
  SECTION("past the end of the file") {
    change_header([](Elf64_Ehdr& header) { header.e_shoff = 1 << 30; });
  }
  const auto file = open(access);
  REQUIRE(file);
  CHECK(file->build_id() == "01ab23cd");
  const uint64_t work = file->header().e_entry;
  CHECK(has_row_at(open_eh_frame(*file), work + 99));
  const FunctionExtents extents = read_function_extents(*file);
  REQUIRE(extents.ranges().size() == 201);
  CHECK(extents.find(work + 99)->start == work);
  CHECK(extents.find(work)->end == work + 100);
}

TEST_CASE_METHOD(Library, ".debug_frame is read however it is compressed") {
  const std::string format = GENERATE("none", "zlib", "zlib-gnu", "zstd");
  CAPTURE(format);
  build(".debug_frame", "objcopy --compress-debug-sections=" + format + " lib.so");
  const auto file = open();
  CHECK((file->debug_section("frame")->header.sh_size < 4000) == (format != "none"));
  CHECK(has_row_at(open_debug_frame(*file), file->header().e_entry));
}

TEST_CASE_METHOD(Library, "a section that is compressed twice is not inflated twice") {
  build(
      ".debug_frame",
      "objcopy --compress-debug-sections=zlib-gnu lib.so; objcopy --dump-section .zdebug_frame=once lib.so");
  std::string once = read_text(folder / "once");
  std::string twice(compressBound(once.size()), '\0');
  uLongf size = twice.size();
  compress(reinterpret_cast<Bytef*>(twice.data()), &size, reinterpret_cast<Bytef*>(once.data()), once.size());
  const uint64_t big_endian_size = __builtin_bswap64(once.size());
  folder.write("twice", "ZLIB" + std::string(reinterpret_cast<const char*>(&big_endian_size), 8) +
                            twice.substr(0, size));
  output_of({.arguments = {"objcopy", "--update-section", ".zdebug_frame=twice", "lib.so"},
             .directory = folder.path()});
  const auto file = open();
  REQUIRE(file->debug_section("frame")->header.sh_size == 12 + size);
  CHECK_FALSE(has_row_at(open_debug_frame(*file), file->header().e_entry));
}

TEST_CASE_METHOD(Library, "a sparse file that claims a million sections is refused") {
  build(".eh_frame");
  change_header([](Elf64_Ehdr& header) {
    header.e_shnum = 0;
    reinterpret_cast<Elf64_Shdr*>(reinterpret_cast<char*>(&header) + header.e_shoff)->sh_size = 1'000'000;
  });
  REQUIRE(truncate(path.c_str(), 100'000'000) == 0);
  CHECK(open() == nullptr);
}

}  // namespace prof::test
