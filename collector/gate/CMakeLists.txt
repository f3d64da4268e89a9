find_package(Boost REQUIRED)

prof_stage(comparison prof_profile)
target_link_libraries(prof_comparison PRIVATE Boost::headers)
