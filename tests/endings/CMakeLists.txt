add_executable(ender ender.c)
target_compile_options(ender PRIVATE -O2 -g)
target_link_libraries(ender PRIVATE Threads::Threads)

prof_tests(endings test_profile_builder prof_capture)
add_dependencies(test_endings product ender)
