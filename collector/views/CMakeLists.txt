find_package(ZLIB REQUIRED)

prof_stage(output prof_profile)
target_include_directories(prof_output SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(prof_output PRIVATE ZLIB::ZLIB)
