add_executable(page_fixtures fixtures.cpp large_profiles.cpp)
target_link_libraries(page_fixtures PRIVATE prof_views test_profile_builder)

add_test(NAME "page: in a browser"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_CURRENT_SOURCE_DIR}/all.js)
set_tests_properties("page: in a browser" PROPERTIES LABELS page TIMEOUT 600 SKIP_RETURN_CODE 77
  ENVIRONMENT
  "PAGE_FIXTURES=$<TARGET_FILE:page_fixtures>;PAGE_PROF=$<TARGET_FILE:prof>;PAGE_PROGRAM=$<TARGET_FILE:workload_exact_times>;PAGE_LEAKING_PROGRAM=$<TARGET_FILE:workload_leaking_service>")
