# shellcheck shell=bash
# Sourced by the scripts. Everything here speaks on stderr, which leaves stdout to the caller.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
build_dir=${PROF_BUILD_DIR:-$root/build}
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

# Installs those of the named Debian packages that are missing.
install_missing() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    [[ -e $build_dir/CMakeCache.txt ]] || say "no apt-get here; this needs the equivalents of: $*"
    return
  fi
  local installed
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "packages are missing; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing${as_root[*]:+ with sudo}: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
  quietly "${apt[@]}" update || say "apt-get update failed; trying the lists that are here"
  quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || die "cannot install ${missing[*]}"
}

# Installs what is missing from the named lists in scripts/packages.
install_packages() {
  local list packages=()
  for list; do
    mapfile -t -O "${#packages[@]}" packages < <(grep -v -E '^(#|$)' "$root/scripts/packages/$list.txt")
  done
  install_missing "${packages[@]}"
}

install_node_packages() {
  command -v npm >/dev/null || install_missing nodejs npm
  [[ $root/tests/node_modules/.package-lock.json -nt $root/tests/package-lock.json ]] && return
  say "installing the JavaScript tools into tests/node_modules"
  quietly npm ci --prefix "$root/tests" --ignore-scripts --no-audit --no-fund || die "npm ci failed"
}

# configure FOLDER [CMAKE OPTIONS]: a new folder compiles each target as one unit, which is several times
# faster from cold. A folder that exists keeps its generator and settings.
configure() {
  local folder=$1 defaults=()
  shift
  if [[ ! -e $folder/CMakeCache.txt ]]; then
    defaults=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
    if command -v ninja >/dev/null; then defaults+=(-G Ninja); fi
  fi
  quietly cmake -S "$root" -B "$folder" "${defaults[@]}" "$@" || die "cannot configure $folder"
}

is_configured() { [[ -e $1/build.ninja || -e $1/Makefile ]]; }

# Brings bin/prof and lib/libprof.so up to date, and nothing else.
build_product() {
  install_packages build
  is_configured "$build_dir" || configure "$build_dir" -DPROF_BUILD_TESTS=OFF
  [[ -x $build_dir/bin/prof ]] || say "building prof in $build_dir; this takes a minute or two, once"
  quietly flock "$build_dir" cmake --build "$build_dir" -j "$jobs" --target product || die "the build failed"
}
