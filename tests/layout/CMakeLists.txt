set(name "layout: the build refuses a folder that uses a later one")
add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/folder_order.sh ${PROJECT_SOURCE_DIR} ${CMAKE_COMMAND})
set_tests_properties(${name} PROPERTIES LABELS layout TIMEOUT 300)
