prof_tests(views prof_views test_profile_builder)
add_dependencies(test_views prof)
