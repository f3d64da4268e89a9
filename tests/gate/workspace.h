#pragma once

#include <catch2/catch.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "collector/profile/writer.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/product.h"

namespace prof::test {

using Words = std::vector<std::string>;

// A folder of profiles, in which prof runs.
class Workspace {
 public:
  Workspace() {
    save("base.prof", profile_from_folded("main;parse:12 1000\nmain;Solver<int>::step;+hash 3000"));
    save("new.prof", profile_from_folded("main;parse:12 2000\nmain;Solver<int>::step;+hash 3000"));
  }

  void save(const std::string& name, const Profile& profile) const { write_profile(profile, folder / name); }
  std::string read(const std::string& name) const { return read_text(folder / name); }

  Invocation invocation(Words arguments) const {
    arguments.insert(arguments.begin(), prof_path());
    Invocation result{.arguments = arguments, .environment = environment, .directory = folder.path()};
    return result;
  }

  Outcome expect(int status, const Words& arguments) const {
    Outcome outcome = run(invocation(arguments));
    CAPTURE(arguments, outcome);
    REQUIRE(outcome.status == status);
    return outcome;
  }

  nlohmann::json json(int status, Words arguments) const {
    arguments.insert(arguments.end(), {"--json", "-"});
    return nlohmann::json::parse(expect(status, arguments).out);
  }

  TempFolder folder;
  std::map<std::string, std::string> environment;
};

}  // namespace prof::test
