prof_tests(clocks prof_capture)
add_dependencies(test_clocks workloads product)
