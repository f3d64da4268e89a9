# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after common.sh. A compiler and libraries from conda-forge whose products need only an old glibc.

oldest_glibc=2.28
cpu=$(uname -m)
toolchain=$(realpath -m "${PROF_TOOLCHAIN:-$build_dir/toolchain}")
tools=$toolchain/bin/$cpu-conda-linux-gnu
glibc=$toolchain/$cpu-conda-linux-gnu/sysroot/lib64

install_toolchain() {
  local platform=linux-${cpu#x86_}
  install_from_conda_forge "the toolchain" "$toolchain" "sysroot_$platform=$oldest_glibc" "gxx_impl_$platform=14" \
    cli11=2.4 elfutils=0.194 fmt=12 isa-l libboost-headers libcurl liblzma-devel libunwind=1.8 libutf8proc patchelf \
    zlib zstd
}

# borrow_from_debian PREFIX: gathers what conda-forge lacks, apart from the system's other headers and libraries.
borrow_from_debian() {
  local libraries=/usr/lib/$cpu-linux-gnu
  mkdir -p "$1"/{include,lib}
  ln -sf /usr/include/{libiberty,protozero} "$1/include"
  if [[ $cpu == x86_64 ]]; then
    ln -sf /usr/include/{Zycore,Zydis} "$1/include"
    ln -sf "$libraries"/libZydis.so* "$1/lib"
  else
    ln -sf /usr/include/capstone "$1/include"
    ln -sf "$libraries"/libcapstone.so.* "$1/lib"
  fi
  # Debian has only an archive. Parts are under the LGPL, so the demanglers become a library that can be replaced.
  # cplus_demangle calls the one of every language, and so brings them all.
  "$tools-gcc" -shared -o "$1/lib/libiberty.so" -Wl,-soname,libiberty.so,-z,defs,-z,now -u cplus_demangle \
    "$libraries/libiberty.a"
}

# configure_with_toolchain FOLDER PREFIX: the build finds libraries in the toolchain and in PREFIX, and nowhere else.
configure_with_toolchain() {
  PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$toolchain/lib/pkgconfig configure "$1" -DPROF_BUILD_TESTS=OFF \
    -DCMAKE_{C,ASM}_COMPILER="$tools-gcc" -DCMAKE_CXX_COMPILER="$tools-g++" -DCMAKE_{C,CXX}_FLAGS= \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed -DCMAKE_SHARED_LINKER_FLAGS= \
    -DCMAKE_FIND_ROOT_PATH="$toolchain;$2" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER
}
