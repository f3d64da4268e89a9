#pragma once

#include "collector/analysis/interpreter_fold.h"
#include "collector/views/page/document.h"

namespace prof::views {

PageHeading profile_heading(const Profile& profile, const analysis::Selection& selection,
                            const analysis::InterpreterFold& fold);

}  // namespace prof::views
