add_executable(page_fixtures fixtures.cpp large_profiles.cpp)
target_link_libraries(page_fixtures PRIVATE prof_views test_profile_builder)

# They take turns, so that the second finds the recordings of the first.
foreach(browser chromium firefox)
  add_test(NAME "page: in ${browser}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_CURRENT_SOURCE_DIR}/all.js)
  set_tests_properties("page: in ${browser}" PROPERTIES LABELS page TIMEOUT 900 SKIP_RETURN_CODE 77
    RESOURCE_LOCK page_recordings ENVIRONMENT "PAGE_BROWSER=${browser};PROF_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
