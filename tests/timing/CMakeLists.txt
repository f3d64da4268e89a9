# Rates and shares of real time, which another busy process would disturb.
prof_tests(timing ALONE)
add_dependencies(test_timing product workloads)
