pkg_check_modules(ELF_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libdw libelf libisal libzstd)
prof_library(elf prof_base PkgConfig::ELF_LIBRARIES)
