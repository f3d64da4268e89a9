add_test(NAME "install: a moved tree works" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved_tree.sh ${PROJECT_BINARY_DIR})
add_test(NAME "install: the man page and completions know every option"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/descriptions.sh $<TARGET_FILE:prof> ${PROJECT_BINARY_DIR}/collector/cli/install)
set_tests_properties("install: a moved tree works" "install: the man page and completions know every option"
  PROPERTIES LABELS install TIMEOUT 300 SKIP_RETURN_CODE 77)
