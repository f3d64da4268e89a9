find_package(nlohmann_json REQUIRED)

prof_tests(views prof_views test_profile_builder nlohmann_json::nlohmann_json)
add_dependencies(test_views prof)
