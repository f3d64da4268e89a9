#pragma once

// The variable in which the tarball's launcher hands LD_PRELOAD to prof, unseen by the loader.
#define PROF_HIDDEN_PRELOAD "PROF_HIDDEN_PRELOAD"
