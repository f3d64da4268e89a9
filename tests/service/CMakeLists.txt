add_executable(service_server server.c)
set_target_properties(service_server PROPERTIES OUTPUT_NAME server)
target_include_directories(service_server PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(service_server PRIVATE -O2 -g -fomit-frame-pointer)
target_link_libraries(service_server PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

prof_tests(service prof_profile util)
add_dependencies(test_service product service_server)
