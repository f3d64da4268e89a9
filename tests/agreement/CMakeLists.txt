add_test(NAME "agreement: every view shows the same functions with the same figures"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../page/run.sh ${CMAKE_CURRENT_SOURCE_DIR}/views_agree.js)
set_tests_properties("agreement: every view shows the same functions with the same figures"
  PROPERTIES LABELS agreement TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT PROF=$<TARGET_FILE:prof>)
