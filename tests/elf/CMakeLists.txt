prof_tests(elf prof_elf)
