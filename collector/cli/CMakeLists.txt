find_package(CLI11 REQUIRED)

prof_library(cli prof_launch prof_gate CLI11::CLI11)
add_executable(prof main.cpp)
target_link_libraries(prof PRIVATE prof_cli)
set_target_properties(prof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS PROF_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 takes longer than compiling the rest of this folder, and it runs once.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
