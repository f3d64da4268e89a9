// A step of the build: writes the man page and the shell completions into a folder.
#include <cstdio>
#include <exception>

#include "collector/base/error.h"
#include "collector/cli/install/descriptions.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw prof::Error("usage: prof_describe FOLDER");
  const auto describe = [&](const char* name, auto write) {
    prof::OutputFile file(std::string(argv[1]) + "/" + name);
    write(file);
    file.commit();
  };
  describe("prof.1", prof::cli::write_manual);
  describe("prof.bash", prof::cli::write_bash_completion);
  describe("prof.zsh", prof::cli::write_zsh_completion);
  describe("prof.fish", prof::cli::write_fish_completion);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
