# `cmake --install` and CPack. The folders are fixed rather than GNUInstallDirs': prof and libprof.so find
# each other as ../lib and ../bin, which is what lets the tree move.
add_subdirectory(${CMAKE_CURRENT_LIST_DIR})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Sampling profiler for native programs")
set(CPACK_PACKAGE_DESCRIPTION "Shows where a program spends its time, with whole stacks and no need to rebuild it.
Writes reports and flame graphs, and compares builds in CI.")
set(CPACK_PACKAGE_CONTACT "The prof project")
set(CPACK_PACKAGE_FILE_NAME prof-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libc6-dbg)
include(CPack)
