#include "collector/symbols/name_records.h"

#include "collector/profile/writer.h"

namespace prof {

void NameRecords::put_module(ModuleId id, const Module& module) { writer_->put(id, module); }

void NameRecords::put_location(LocationId id, ModuleId module, uint64_t address, NamedFrames frames) {
  Location location{module, address};
  location.frames.reserve(frames.size());
  for (NamedFrame& frame : frames) {
    location.frames.push_back({intern(module, std::move(frame.function)), std::move(frame.file), frame.line});
  }
  writer_->put(id, std::move(location));
}

FunctionId NameRecords::intern(ModuleId module, FunctionName function) {
  // The file keeps apart static functions of one name, and the signature overloads.
  std::string key = std::to_string(module);
  for (const std::string* part : {&function.name, &function.signature, &function.file})
    key.append(1, '\0').append(*part);
  const auto [found, added] =
      functions_.try_emplace(std::move(key), static_cast<FunctionId>(functions_.size()));
  if (added) {
    writer_->put(found->second, Function{std::move(function.name), std::move(function.signature),
                                         std::move(function.file), function.line, module, function.named});
  }
  return found->second;
}

}  // namespace prof
