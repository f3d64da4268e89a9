find_package(ZLIB REQUIRED)
prof_tests(elf prof_elf ZLIB::ZLIB)
