#!/usr/bin/env bash
# Checks out the base and HEAD into FOLDER/old and FOLDER/new. The names have one length, since a path's length
# moves a program's data and stack, and with them its speed. Sourcing FOLDER/old.sh or new.sh enters a side.
# The outputs are `folder` and `base`. The workspace's repository gains only the commits that it lacked.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/action/step.sh
source "$(dirname "$(readlink -f "$0")")/step.sh"

has_commit() { git -C "$1" cat-file -e "$2^{commit}" 2>/dev/null; }

# obtain_commit REPOSITORY ID: fetches there, since that is where actions/checkout left its credentials.
obtain_commit() {
  local depth=()
  has_commit "$1" "$2" && return
  if [[ $(git -C "$1" rev-parse --is-shallow-repository) == true ]]; then depth=(--depth=1); fi
  git -C "$1" fetch --quiet --no-tags --no-recurse-submodules "${depth[@]}" origin "$2"
}

first_parent() {
  local parents
  # A shallow clone hides the parents from rev-parse, but the commit still names them.
  mapfile -t parents < <(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p')
  if [[ $head == "$PULL_REQUEST_HEAD" ]]; then
    fail "HEAD is the pull request's last commit, not its merge commit, so its parent is not the base." \
      "Remove 'ref' from actions/checkout, or set the input base."
  fi
  # A pull request that was squashed has no second parent. Under pull_request_target, GITHUB_SHA lacks the change.
  if [[ -n $PULL_REQUEST_HEAD && ${parents[1]-} != "$PULL_REQUEST_HEAD" ]] &&
    [[ $GITHUB_EVENT_NAME != pull_request || $head != "$GITHUB_SHA" ]]; then
    fail "HEAD is not the pull request's merge commit. Use the event pull_request and actions/checkout's" \
      "default 'ref', or set the input base."
  fi
  ((${#parents[@]})) || fail "HEAD has no parent to compare with. Set the input base."
  echo "${parents[0]}"
}

named_commit() {
  local name=$1 ref id
  if [[ $name =~ ^[0-9a-f]{40,64}$ ]]; then echo "$name" && return; fi
  git rev-parse --quiet --verify --end-of-options "$name^{commit}" && return
  for ref in "$name" "refs/tags/$name" "refs/heads/${name#origin/}"; do
    id=$(git ls-remote -- origin "$ref" | awk -v ref="$ref" '$2 == ref { print $1 }')
    if [[ -n $id ]]; then echo "$id" && return; fi
  done
  fail "The input base is '$name', which is not a branch, tag or full commit id of origin."
}

git_path() { (cd "$1" && realpath -m "$(git rev-parse --git-path "$2")"); }

# copy_commit REPOSITORY ID TREE: TREE becomes a repository that borrows the objects. In a linked worktree, a
# build's `git submodule update` would rewrite the workspace's settings.
copy_commit() {
  local repository=$1 commit=$2 tree=$3 shallow url
  git init --quiet --initial-branch=main "$tree"
  git_path "$repository" objects >"$tree/.git/objects/info/alternates"
  shallow=$(git_path "$repository" shallow)
  if [[ -e $shallow ]]; then cp "$shallow" "$tree/.git"; fi
  if url=$(git -C "$repository" config remote.origin.url); then git -C "$tree" config remote.origin.url "$url"; fi
  # The workspace's repository writes the files, since it can fetch what a partial clone lacks.
  GIT_INDEX_FILE=$tree/.git/index git -C "$repository" --work-tree="$tree" \
    read-tree --reset -u --no-recurse-submodules "$commit"
  git -C "$tree" update-ref --no-deref HEAD "$commit"
  # Builds often run `git describe`.
  git -C "$repository" for-each-ref --format='create %(refname) %(objectname)' refs/tags |
    git -C "$tree" update-ref --stdin
  copy_submodules "$@"
}

# A submodule that the workspace left empty stays empty.
copy_submodules() {
  local repository=$1 tree=$3 entries entry path commit
  mapfile -d '' entries < <(git -C "$repository" ls-tree -r -z "$2" | grep -z '^160000 ')
  for entry in "${entries[@]}"; do
    path=${entry#*$'\t'}
    read -r _ _ commit _ <<<"$entry"
    if [[ -e $repository/$path/.git ]]; then
      if obtain_commit "$repository/$path" "$commit"; then
        copy_commit "$repository/$path" "$commit" "$tree/$path"
        continue
      fi
    elif [[ $(git -C "$repository" ls-tree HEAD -- "$path") == 160000* ]]; then
      continue
    fi
    # The change removed the submodule, moved it, or gave it another origin.
    git -C "$tree" submodule --quiet update --init --recursive --depth=1 -- "$path" ||
      annotate warning "Cannot fetch the submodule $path at $commit."
  done
}

workspace=$(realpath "$GITHUB_WORKSPACE")
cd "$workspace"
cd -P -- "${INPUT_WORKING_DIRECTORY:-.}" || fail "The working directory '$INPUT_WORKING_DIRECTORY' does not exist."
directory=$PWD
top=$(git rev-parse --show-toplevel) || fail "Git cannot use a repository in $PWD. Run actions/checkout first."
[[ $top/ == "$workspace"/* ]] || fail "The repository $top is outside the workspace."
head=$(git rev-parse HEAD)

# github.event.before is all zeros for a new branch.
if [[ $INPUT_BASE =~ ^(0{40,64})?$ ]]; then base=$(first_parent); else base=$(named_commit "$INPUT_BASE"); fi
obtain_commit "$top" "$base" ||
  fail "Cannot fetch the base, $base. If actions/checkout keeps no credentials, give it a fetch-depth of 2 or more."
base=$(git rev-parse "$base^{commit}")
say "comparing $head with $base"

folder=$(realpath "$(mktemp -d "$RUNNER_TEMP/prof.XXXXXX")")
declare -A commits=([old]=$base [new]=$head)
for side in old new; do
  copy_commit "$top" "${commits[$side]}" "$folder/$side${top#"$workspace"}"
  side_directory=$folder/$side${directory#"$workspace"}
  [[ -d $side_directory ]] || fail "The working directory '$INPUT_WORKING_DIRECTORY' is not in ${commits[$side]}."
  # Left as it is, GITHUB_WORKSPACE would lead the commands of both sides to the same files.
  printf 'set -e\nexport GITHUB_WORKSPACE=%s\ncd %s\n' "$(sh_word "$folder/$side")" "$(sh_word "$side_directory")" \
    >"$folder/$side.sh"
done
ln -s "new${top#"$workspace"}" "$folder/new-repository"
set_output folder "$folder"
set_output base "$base"
