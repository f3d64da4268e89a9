find_package(Catch2 REQUIRED)
include(Catch)

# Tests are mostly macros, which take long to optimise and gain nothing from it.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC prof_base)
target_compile_definitions(test_support PUBLIC CATCH_CONFIG_FAST_COMPILE
  PROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROF_BINARY_DIR="${PROJECT_BINARY_DIR}")
precompile_headers(test_support test_support <catch2/catch.hpp> <nlohmann/json.hpp>)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_include_directories(test_support BEFORE PUBLIC support/catch2_v3)
endif()

# ThreadSanitizer cannot start where the kernel randomises more bits of an address than it knows of. setarch
# turns that off for a test and its descendants, unless a container forbids it.
if(PROF_SANITIZE STREQUAL thread)
  execute_process(COMMAND setarch -R true RESULT_VARIABLE refused ERROR_QUIET)
  if(NOT refused)
    set(CMAKE_CROSSCOMPILING_EMULATOR setarch -R)
  endif()
endif()

# prof_tests(NAME [ALONE] [LIBRARY...]) makes the Catch2 program test_NAME of the calling folder's *_test.cpp
# files. With ALONE, CTest runs no other test beside one of these.
function(prof_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 option ALONE "" "")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE test_support Catch2::Catch2WithMain ${option_UNPARSED_ARGUMENTS})
  precompile_headers(test_${name} test_support)
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${name} TIMEOUT 300
    RUN_SERIAL ${option_ALONE} SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file ${folders})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
