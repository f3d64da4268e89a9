# Cross-compiles against the Debian root that GUEST_ROOT names.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# GCC notes each argument that its version 10 passed differently.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GUEST_ROOT)
set(CMAKE_SYSROOT ${GUEST_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${GUEST_ROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${GUEST_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${GUEST_ROOT}/usr/share/pkgconfig)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/run_aarch64.sh ${GUEST_ROOT})

# For -fuse-ld=lld, the cross compiler looks only in its own folders.
find_program(LLD ld.lld)
if(LLD)
  file(REAL_PATH ${LLD} lld_file)
  cmake_path(GET lld_file PARENT_PATH lld_folder)
  add_link_options(-B${lld_folder})
endif()
