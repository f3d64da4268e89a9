#pragma once

namespace prof {

// Blanks a flag that --jit has put in the environment, where this process would fail or complain because of
// it.
void take_back_harmful_runtime_flags();

}  // namespace prof
