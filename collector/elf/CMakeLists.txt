# prof_library(elf prof_base ...)
