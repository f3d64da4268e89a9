#pragma once

#include "collector/interpreters/interpreter.h"

namespace prof::interpreters::cpython {

Recognition recognise(const LoadedFile& file);

// `minor` is the version's second number.
void decode_code(unsigned minor, const SentCode& sent, Code& code);

}  // namespace prof::interpreters::cpython
