#pragma once

#include <string>
#include <unordered_map>

#include "collector/profile/profile.h"
#include "collector/symbols/names.h"

namespace prof {

class ProfileWriter;

// Turns names into records of the profile, writing each function once.
class NameRecords {
 public:
  explicit NameRecords(ProfileWriter& writer) : writer_(&writer) {}

  void put_module(ModuleId id, const Module& module);
  void put_location(LocationId id, ModuleId module, uint64_t address, NamedFrames frames);

 private:
  FunctionId intern(ModuleId module, FunctionName function);

  ProfileWriter* writer_;
  std::unordered_map<std::string, FunctionId> functions_;
};

}  // namespace prof
