#include "tests/symbols/built_module.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/text.h"
#include "tests/support/process.h"
#include "tests/support/strings.h"

namespace prof::test {

using namespace symbols;

std::string run_script(const TempFolder& folder, const std::string& script) {
  return output_of({.arguments = {"sh", "-ec", script},
                    .environment = {{"SOURCES", source_path("tests/symbols/sources")}},
                    .directory = folder.path()});
}

std::unique_ptr<ModuleSymbols> open_symbols(const std::string& path, const SymbolOptions& options) {
  return std::make_unique<ModuleSymbols>(open_regular_file(path), path, "", options);
}

std::string without_section_headers(std::string bytes) {
  auto& header = *reinterpret_cast<Elf64_Ehdr*>(bytes.data());
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  return bytes;
}

uint64_t address_of_symbol(const TempFolder& folder, const std::string& file, const std::string& symbol) {
  const std::string script = fmt::format("nm {} | awk '$3 == \"{}\" {{ print $1 }}'", file, symbol);
  return std::stoull(run_script(folder, script), nullptr, 16);
}

std::string describe(const SymbolizedFrames& frames) {
  std::string text;
  for (const SymbolizedFrame& frame : frames) {
    if (!text.empty()) text += "; ";
    text += frame.function.name;
    if (!frame.file.empty()) text += fmt::format(" {}:{}", base_name(frame.file), frame.line);
  }
  return text;
}

std::string assembly_of(const std::string& source, const std::vector<std::string>& functions) {
  std::string text = fmt::format(".file \"{}\"\n", source);
  for (const std::string& function : functions) {
    const std::vector<std::string> words = split_at(function, ' ');
    if (words.size() > 2) text += fmt::format(".globl {1}\n{0} {1}\n", words[2], words[0]);
    text += fmt::format(".type {0},@function\n{0}: {1}: .fill 16\n.size {0},16\n", words[0], words[1]);
  }
  return text;
}

std::vector<SymbolizedFrames> frames_of_all_code(ModuleSymbols& symbols, const std::string& path) {
  const auto file = elf::ElfFile::open(open_regular_file(path), elf::ElfFile::Access::read);
  const elf::ElfSection* text = file ? file->section(".text") : nullptr;
  const elf::ElfRange code = text != nullptr ? text->range() : elf::ElfRange{};
  std::vector<SymbolizedFrames> frames;
  for (uint64_t address = code.start.value; address < code.end.value; ++address)
    frames.push_back(symbols.frames_at({address}));
  return frames;
}

std::set<std::string> chains_in(const std::string& path) {
  std::set<std::string> chains;
  for (const SymbolizedFrames& frames : frames_of_all_code(*open_symbols(path), path)) {
    if (!frames.front().function.named) continue;
    std::string chain;
    for (const SymbolizedFrame& frame : frames) chain += (chain.empty() ? "" : ";") + frame.function.name;
    chains.insert(chain);
  }
  return chains;
}

uint32_t inlined_source_line(const std::string& comment) {
  const std::string text = read_text(source_path("tests/symbols/sources/inlined.cpp"));
  const std::string before = text.substr(0, text.find("// " + comment));
  return static_cast<uint32_t>(std::count(before.begin(), before.end(), '\n')) + 1;
}

std::string inlined_chain() {
  return fmt::format(
      "shapes::total inlined.cpp:{}; shapes::measure inlined.cpp:{}; shapes::Square<long>::area "
      "inlined.cpp:{}",
      inlined_source_line("in total"), inlined_source_line("in measure"), inlined_source_line("in area"));
}

}  // namespace prof::test
