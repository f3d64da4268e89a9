prof_tests(base)
