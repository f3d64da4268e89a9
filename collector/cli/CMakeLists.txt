find_package(CLI11 REQUIRED)

prof_library(cli prof_remote prof_gate CLI11::CLI11)
target_compile_definitions(prof_cli PRIVATE PROF_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to compile and to optimise, and nothing here runs for long: compile it once, at -O1.
set_target_properties(prof_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(prof_cli PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(prof main.cpp)
target_link_libraries(prof PRIVATE prof_cli)
set_target_properties(prof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
