add_executable(contained contained.c)
target_compile_options(contained PRIVATE -O2 -g)
add_executable(contained_static contained.c)
target_link_options(contained_static PRIVATE -static)

prof_tests(containers)
add_dependencies(test_containers product contained contained_static)
