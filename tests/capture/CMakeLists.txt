prof_tests(capture prof_capture)
target_sources(test_capture PRIVATE mock_program.cpp)
set_target_properties(test_capture PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
