prof_library(capture prof_profile)
