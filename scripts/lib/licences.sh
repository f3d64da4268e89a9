# shellcheck shell=bash disable=SC2154
# Sourced after toolchain.sh. Gathers the licences of what a package carries into the folder $licences.

start_licences() {
  mkdir -p "$licences"
  # The libraries' own files refer to these.
  cp /usr/share/common-licenses/{GPL-2,GPL-3,LGPL-2.1,LGPL-3} "$licences"
  cat >"$licences/README" <<'END'
prof carries code from the packages below. Each one's licence is in the folder of its name.

The libraries in lib/prof are shared objects, and you may replace any of them with a compatible build of your own.
A Debian package's source comes with `apt-get source`. A conda-forge package holds its recipe, which names its source.

END
}

# credit_conda NAME
credit_conda() {
  local record=("$toolchain/conda-meta/$1"-[0-9]*.json) info
  [[ ! -e $licences/$1 ]] || return 0
  info=$(jq -r .extracted_package_dir "${record[0]}")/info
  [[ -d $info ]] || die "the licence of $1 has left micromamba's cache; delete $toolchain and run this again"
  case $1 in
    libgcc | libstdcxx) cp -rL "$toolchain/share/licenses/libstdc++" "$licences/$1" ;;
    *) cp -rL "$info/licenses" "$licences/$1" ;;
  esac
  jq -rs '"\(.[0] | "\(.name) \(.version) (conda-forge, build \(.build)): \(.license)"), \(.[1].home)"' \
    "${record[0]}" "$info/about.json" >>"$licences/README"
}

# credit_debian NAME
credit_debian() {
  install -D -m 644 "/usr/share/doc/$1/copyright" "$licences/$1/copyright"
  dpkg-query -W -f '${Package} ${Version} (Debian, source ${source:Package}), ${Homepage}\n' "$1" >>"$licences/README"
}

# credit_toolchain_library FILE
credit_toolchain_library() {
  local owner
  owner=$(jq -r --arg file "$(realpath --relative-to "$toolchain" "$1")" 'select(.files | index($file)) | .name' \
    "$toolchain"/conda-meta/*.json)
  [[ -n $owner ]] || die "no package owns $1, so its licence is unknown"
  credit_conda "$owner"
}
