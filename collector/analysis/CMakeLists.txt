prof_library(analysis prof_profile)
