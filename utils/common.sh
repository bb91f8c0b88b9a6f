# shellcheck shell=bash disable=SC2034
# Sourced by every script of the recipe: the queue commands, the environment, the call into the package.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cores=$(getconf _NPROCESSORS_ONLN)
cores=$((cores > 8 ? 8 : cores))

# Sources the user's file of this name, if there is one. Kaldi's are not written for `set -eu`.
source_users() {
  if [[ -f ./$1 && ! ./$1 -ef $root/$1 ]]; then
    local here=$PWD
    set +eu
    # shellcheck source=/dev/null
    . "./$1"
    set -eu
    cd "$here"
  fi
}

# shellcheck source=cmd.sh
. "$root/cmd.sh"
source_users cmd.sh
cuda_cmd=${cuda_cmd:-$train_cmd}

load_environment() {
  if [[ ${PHONEDIST_LOADED:-} != "$root:$PWD" ]]; then
    local recipe=$root
    source_users path.sh
    root=$recipe
    # shellcheck source=path.sh
    . "$root/path.sh" || exit 1
    export PHONEDIST_LOADED=$root:$PWD
  fi
}

# call MODULE:FUNCTION NAME=VALUE...
call() {
  PHONEDIST_CALLER=${0##*/} "$PHONEDIST_PYTHON" -P -m phonedist step "$@"
}

# run_step MODULE:FUNCTION "NAMES OF THE ARGUMENTS" "$@"
# Hands the script's options and arguments to a function of phonedist.pipeline.
run_step() {
  local _function=$1 _arguments _option _given=()
  read -ra _arguments <<<"$2"
  shift 2
  # shellcheck source=utils/parse_options.sh
  . "$root/utils/parse_options.sh"
  if (($# != ${#_arguments[@]})); then
    print_help >&2
    die "expected ${#_arguments[@]} arguments after the options, got $#."
  fi
  for _option in "${_arguments[@]}"; do
    _given+=("$_option=$1")
    shift
  done
  while read -r _option _; do
    [[ $_option == config ]] || _given+=("$_option=${!_option}")
  done < <(declared_options)
  load_environment
  PHONEDIST_CALLER=${0##*/} exec "$PHONEDIST_PYTHON" -P -m phonedist step "$_function" "${_given[@]}"
}
