find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(prof_cli STATIC ${sources})
add_executable(prof main.cpp)
target_link_libraries(prof PRIVATE prof_cli)
set_target_properties(prof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS PROF_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 takes longer than compiling the rest of this folder, and it runs once.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

target_link_libraries(prof_cli PUBLIC prof_session prof_output prof_page prof_comparison CLI11::CLI11)
