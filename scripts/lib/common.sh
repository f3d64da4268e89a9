# shellcheck shell=bash
# Sourced by the scripts. Everything here speaks on stderr, which leaves stdout to the caller.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
build_dir=${PROF_BUILD_DIR:-$root/build}
# shellcheck disable=SC2034
interpreters_dir=$(realpath -m "${PROF_INTERPRETERS_DIR:-$build_dir/interpreters}")
jobs=$(nproc)

say() { printf '%s\n' "${0##*/}: $*" >&2; }

die() {
  say "$@"
  exit 2
}

# Prints the comment that heads the script when its first argument asks for help.
offer_help() {
  case ${1-} in
    -h | --help)
      sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
      exit 0
      ;;
  esac
}

# Runs a command, showing what it said only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  printf '%s\n' "$output" >&2
  return 1
}

# Runs an installation, for which it needs root. Debian starts a server when it is installed and at every boot,
# and the tests start their own, so this prevents both. A server that was already installed stays as it is.
without_services() (
  policy=/usr/sbin/policy-rc.d new_units=()
  for unit in epmd.service epmd.socket nginx.service postgresql.service redis-server.service; do
    [[ -e /lib/systemd/system/$unit ]] || new_units+=("$unit")
  done
  if [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
  fi
  status=0
  "$@" || status=$?
  for unit in "${new_units[@]}"; do
    if [[ -e /lib/systemd/system/$unit ]] && command -v systemctl >/dev/null; then systemctl disable "$unit"; fi
  done
  exit "$status"
)

# Installs those of the named Debian packages that are missing.
install_missing() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    [[ -e $build_dir/CMakeCache.txt ]] || say "no apt-get here; this needs the equivalents of: $*"
    return
  fi
  local installed
  # What is a package in one release may be provided by another in the next.
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed ' | tr , ' ')
  for package; do
    [[ $installed == *" $package "* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "packages are missing; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing${as_root[*]:+ with sudo}: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
  quietly "${as_root[@]}" "${apt[@]}" update || say "apt-get update failed; trying the lists that are here"
  quietly "${as_root[@]}" bash -c "$(declare -f without_services)"'; without_services "$@"' bash \
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || die "cannot install ${missing[*]}"
}

# Installs what is missing from the named lists in scripts/packages. "NAME [amd64]" is for that CPU alone.
install_packages() {
  local list name only cpu packages=()
  cpu=$(dpkg --print-architecture 2>/dev/null || true)
  for list; do
    while read -r name only; do
      if [[ $name == [a-z0-9]* && ${only:-[$cpu]} == "[$cpu]" ]]; then packages+=("$name"); fi
    done <"$root/scripts/packages/$list.txt"
  done
  install_missing "${packages[@]}"
}

install_node_packages() {
  command -v npm >/dev/null || install_missing nodejs npm
  [[ $root/tests/node_modules/.package-lock.json -nt $root/tests/package-lock.json ]] && return
  say "installing the JavaScript tools into tests/node_modules"
  quietly npm ci --prefix "$root/tests" --ignore-scripts --no-audit --no-fund || die "npm ci failed"
}

# install_from_conda_forge WHAT FOLDER PACKAGE...: does nothing if FOLDER was last given the same packages.
install_from_conda_forge() {
  local what=$1 folder=$2 verb=create stamp=$2/prof-packages.txt
  shift 2
  [[ -e $stamp && $(<"$stamp") == "$*" ]] && return
  command -v micromamba >/dev/null || die "micromamba is not in PATH; it installs $what from conda-forge"
  [[ ! -d $folder/conda-meta ]] || verb=install
  say "installing $what from conda-forge into $folder"
  quietly micromamba "$verb" -y -p "$folder" --override-channels -c conda-forge "$@" || die "cannot install $what"
  echo "$*" >"$stamp"
}

# The tests of CPython's perf trampolines need version 3.12 or later, and Debian 12 has 3.11.
install_python_3_12() {
  local folder=$root/tests/python3.12 python
  for python in "$folder/bin/python3.12" python3.12; do
    if "$python" -c 'from sys import activate_stack_trampoline' 2>/dev/null; then return; fi
  done
  if ! command -v micromamba >/dev/null; then
    say "two tests will be skipped: they need python3.12 in PATH, or micromamba to install it with"
    return
  fi
  say "installing CPython 3.12 from conda-forge into tests/python3.12"
  rm -rf "$folder"
  quietly micromamba create -y -p "$folder" --override-channels -c conda-forge python=3.12 ||
    say "two tests will be skipped: micromamba could not install CPython 3.12"
}

# Debian 12 has no actionlint, with which a test checks scripts/action.
install_actionlint() {
  local folder=$root/tests/actionlint
  if [[ -x $folder/bin/actionlint ]] || command -v actionlint >/dev/null; then return; fi
  if ! command -v micromamba >/dev/null; then
    say "one test will be skipped: it needs actionlint in PATH, or micromamba to install it with"
    return
  fi
  say "installing actionlint from conda-forge into tests/actionlint"
  rm -rf "$folder"
  quietly micromamba create -y -p "$folder" --override-channels -c conda-forge actionlint ||
    say "one test will be skipped: micromamba could not install actionlint"
}

# run_tests FOLDER RESULTS [CTEST OPTIONS]: runs CTest in a build folder. RESULTS becomes a file for list_skips.
run_tests() {
  local folder=$1 results
  results=$(realpath -m "$2")
  shift 2
  mkdir -p "${results%/*}"
  rm -f "$results"
  # Go compiles its standard library once for each cache.
  GOCACHE=$(realpath -m "$build_dir/go-cache") ctest --test-dir "$folder" -j "$jobs" --output-on-failure \
    --no-tests=error --output-junit "$results" --test-output-size-passed 100000 "$@"
}

list_skips() { python3 "$root/scripts/lib/skips.py" "$@"; }

# configure FOLDER [CMAKE OPTIONS]: a new folder has the tests, and compiles each target as one unit, which is
# several times faster from cold. A folder that exists keeps its generator and settings.
configure() {
  local folder=$1 defaults=()
  shift
  if [[ ! -e $folder/CMakeCache.txt ]]; then
    defaults=(-DPROF_BUILD_TESTS=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
    if command -v ninja >/dev/null; then defaults+=(-G Ninja); fi
  fi
  [[ -z ${PROF_WERROR-} ]] || defaults+=(-DPROF_WERROR="$PROF_WERROR")
  quietly cmake -S "$root" -B "$folder" "${defaults[@]}" "$@" || die "cannot configure $folder"
}

# configure_sanitized FOLDER ON|thread: unoptimised code hides less from the sanitizers, and clang compiles it in half of
# gcc's time. lld links it in a fifth of ld's.
configure_sanitized() {
  configure "$1" -DPROF_SANITIZE="$2" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Sanitize \
    -DCMAKE_CXX_FLAGS_SANITIZE=-g1 -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld
}

is_configured() { [[ -e $1/build.ninja || -e $1/Makefile ]]; }

# Brings bin/prof and lib/libprof.so up to date, and nothing else.
build_product() {
  install_packages build
  is_configured "$build_dir" || configure "$build_dir" -DPROF_BUILD_TESTS=OFF
  [[ -x $build_dir/bin/prof ]] || say "building prof in $build_dir; this takes a minute or two, once"
  quietly flock "$build_dir" cmake --build "$build_dir" -j "$jobs" --target product || die "the build failed"
}

# choose_cases FOLDER [NAME...] [-- RECORD OPTIONS]: sets `cases` to the subfolders named, or to all of them, and
# `record_options` to the rest.
choose_cases() {
  cases_folder=$1 cases=() record_options=()
  shift
  while (($#)) && [[ $1 != -- ]]; do
    if [[ $1 == --heap ]]; then
      record_options+=(--heap)
    else
      [[ -f $cases_folder/$1/scenario.sh ]] || die "there is no $1 in ${cases_folder#"$root"/}"
      cases+=("$1")
    fi
    shift
  done
  record_options+=("${@:2}")
  ((${#cases[@]})) || mapfile -t cases < <(dirname "$cases_folder"/*/scenario.sh | sed 's|.*/||')
}

# Gives each case that choose_cases chose to its folder's check.sh.
check_cases() {
  local name failed=()
  for name in "${cases[@]}"; do
    "$cases_folder/check.sh" "$build_dir/bin/prof" "$name" "${record_options[@]}" || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}
