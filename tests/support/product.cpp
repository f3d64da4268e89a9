#include "tests/support/product.h"

#include <nlohmann/json.hpp>

namespace prof::test {

std::string prof_path() { return build_path("bin/prof"); }
std::string library_path() { return build_path("lib/libprof.so"); }

Outcome run_prof(const std::vector<std::string>& arguments) {
  Invocation invocation{.arguments = arguments};
  invocation.arguments.insert(invocation.arguments.begin(), prof_path());
  return run(invocation);
}

ProfileInfo info_of(const std::string& profile) {
  ProfileInfo info;
  info.json = output_of({.arguments = {prof_path(), "info", profile, "--json"}});
  const auto fields = nlohmann::json::parse(info.json);
  info.samples = fields.at("samples");
  info.lost_samples = fields.at("lost_samples");
  info.processes = fields.at("processes");
  info.threads = fields.at("threads");
  info.cpu_seconds = fields.at("cpu_seconds");
  info.sampled_cpu_seconds = fields.at("sampled_cpu_seconds");
  info.collector_cpu_seconds = fields.at("collector_cpu_seconds");
  info.complete_stacks = fields.at("complete_stacks");
  info.named_frames = fields.at("named_frames");
  info.clock = fields.at("clock");
  for (const auto& entry : fields.at("unprofiled")) {
    info.unprofiled.push_back({entry.at("path"), entry.at("reason")});
  }
  return info;
}

FoldedStacks folded_of(const std::string& profile, const std::vector<std::string>& export_options) {
  Invocation invocation{.arguments = {prof_path(), "export", profile, "--format", "folded"}};
  invocation.arguments.insert(invocation.arguments.end(), export_options.begin(), export_options.end());
  return FoldedStacks(output_of(invocation));
}

std::string Recording::prepare(Invocation& program) const {
  if (program.directory.empty()) program.directory = folder_.path();
  if (!program.ordinary_user) return PROF_BINARY_DIR;
  for (auto& argument : program.arguments) {
    if (argument.starts_with(build_path(""))) argument = folder_.copy(argument);
  }
  if (!file_exists(folder_ / "product")) {
    folder_.copy(prof_path(), "product/bin/prof");
    for (const std::string variant : {"", "-musl", "-heap", "-heap-musl"})
      folder_.copy(build_path("lib/libprof" + variant + ".so"), "product/lib/libprof" + variant + ".so");
  }
  return folder_ / "product";
}

Invocation Recording::record(Invocation program, const std::vector<std::string>& options) const {
  std::vector<std::string> prefix{prepare(program) + "/bin/prof", "record", "-o", file()};
  prefix.insert(prefix.end(), options.begin(), options.end());
  prefix.emplace_back("--");
  program.arguments.insert(program.arguments.begin(), prefix.begin(), prefix.end());
  return program;
}

Invocation Recording::preload(Invocation program, const std::string& library) const {
  const std::string path = prepare(program) + "/lib/" + library;
  std::string& preloads = program.environment["LD_PRELOAD"];
  preloads = preloads.empty() ? path : path + ":" + preloads;
  program.environment.emplace("PROF_OUTPUT", file());
  return program;
}

}  // namespace prof::test
