#!/usr/bin/env bash
# usage: folder_order.sh ROOT CMAKE
#
# Builds the collector's own CMake rules over folders that are nearly empty, and plants uses of other folders.
set -euo pipefail
root=$1 cmake=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir collector
cp "$root"/collector/{CMakeLists.txt,check_includes.cmake} collector
printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(layout CXX)' \
  'function(keep_this_cpu)' 'endfunction()' 'function(precompile_headers)' 'endfunction()' \
  'add_subdirectory(collector)' >CMakeLists.txt
for list in "$root"/collector/*/CMakeLists.txt; do
  folder=$(basename "${list%/*}")
  mkdir -p "collector/$folder/inner"
  touch "collector/$folder/"{code.cpp,code.h,inner/code.h}
  echo "prof_library($folder)" >"collector/$folder/CMakeLists.txt"
done
"$cmake" -S . -B build >/dev/null

fail() {
  echo "$*"
  cat log
  exit 1
}

# build_with FILE LINE: builds the folder `profile` while one of its files holds only that line.
build_with() {
  echo "$2" >"collector/profile/$1"
  "$cmake" --build build --target prof_profile >log 2>&1
}

accepts() { build_with "$1" "$2" || fail "refused in $1: $2"; }

# refuses FILE LINE MESSAGE
refuses() {
  local before attempt
  before=$(cat "collector/profile/$1")
  ! build_with "$1" "$2" || fail "accepted in $1: $2"
  attempt=$(tr -s ' \n' ' ' <log)
  [[ $attempt == *"$3"* ]] || fail "refused for another reason in $1: $2"
  ! "$cmake" --build build --target prof_profile >log 2>&1 || fail "accepted by a second build in $1: $2"
  accepts "$1" "$before"
}

accepts code.cpp '#include "collector/base/code.h"'
accepts code.cpp '#include "collector/profile/inner/code.h"'
accepts code.h '#include <vector>'
refuses code.cpp '#include "collector/views/code.h"' 'may include only'
refuses code.cpp '#include <collector/views/code.h>' 'may include only'
refuses code.cpp '#include "../views/code.h"' 'may include only'
refuses code.cpp '#include "collector/base/../views/code.h"' 'may include only'
refuses inner/code.h '#include "collector/analysis/inner/code.h"' 'may include only'

accepts CMakeLists.txt 'prof_library(profile prof_base)'
refuses CMakeLists.txt 'prof_library(profile prof_views)' 'may not link prof_views'
