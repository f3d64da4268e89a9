prof_tests(output prof_output test_profile_builder)
add_dependencies(test_output prof)
