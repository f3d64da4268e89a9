prof_library(capture prof_elf prof_profile)
