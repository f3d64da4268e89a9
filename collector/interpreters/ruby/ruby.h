#pragma once

#include "collector/interpreters/interpreter.h"

namespace prof::interpreters::ruby {

Recognition recognise(const LoadedFile& file);

void decode_iseq(const SentCode& sent, Code& code);

}  // namespace prof::interpreters::ruby
