#!/usr/bin/env bash
# usage: descriptions.sh PROF FOLDER
#
# Checks the man page and the completions in FOLDER against --help, with man and the shells themselves.
set -euo pipefail
prof=$1
folder=$2
here=$(dirname "$(readlink -f "$0")")

for tool in man fish zsh; do
  command -v $tool >/dev/null || { echo "SKIPPED: needs $tool" && exit 77; }
done
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
cd "$HOME"

# Each prints the completions of a command line.
bash_offers() (
  read -r -a COMP_WORDS <<<"$1"
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  # shellcheck source=/dev/null
  source "$folder/prof.bash"
  _prof || true
  printf '%s\n' "${COMPREPLY[@]}"
)
fish_offers() { fish --no-config -c "source '$folder/prof.fish'; complete -C '$1'"; }
zsh_offers() { zsh -f "$here/offers.zsh" "$folder/prof.zsh" "$1"; }

# expect WHERE TEXT WORD...
expect() {
  local word
  for word in "${@:3}"; do
    grep -q -w -F -e "$word" <<<"$2" || { printf 'FAILED: %s lacks %s:\n%s\n' "$1" "$word" "$2" && exit 1; }
  done
}

manual=$(MANWIDTH=200 man --warnings -l "$folder/prof.1" 2>warnings)
[[ ! -s warnings ]] || { cat warnings && exit 1; }

mapfile -t commands < <("$prof" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
expect "prof --help" "${commands[*]}" record export
for command in "${commands[@]}"; do
  mapfile -t options < <("$prof" "$command" --help | grep -o -P '^ +(-\w, ?)?\K--(?!help)[a-z][a-z-]*')
  [[ $command != export ]] || expect "prof export --help" "${options[*]}" --format
  expect "the man page" "$manual" "prof $command" "${options[@]}"
  for shell in bash fish zsh; do
    expect "$shell's completion of $command" "$("${shell}_offers" "prof $command --")" "${options[@]}"
  done
done
for shell in bash fish zsh; do
  expect "$shell's completion of commands" "$("${shell}_offers" "prof re")" record report
  expect "$shell's completion of formats" "$("${shell}_offers" "prof export --format f")" folded firefox
done
