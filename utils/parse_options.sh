#!/usr/bin/env bash
# Sets a script's variables from its command line, as Kaldi's script of this name does.
#
# Usage: . utils/parse_options.sh
#
# `--foo-bar x` sets foo_bar, which must exist; one that holds true or false takes only those words.
# `--config FILE` is sourced first, so the command line wins. Values are never evaluated.
# `--help` prints $help_message or else the script's opening comment and its `name=value  # meaning` lines.

# The calling script's option lines, each as NAME<tab>MEANING.
declared_options() {
  local line pattern='^([a-z][a-z0-9_]*)=.*[[:space:]]# (.*)$'
  while IFS= read -r line; do
    if [[ $line =~ $pattern ]]; then printf '%s\t%s\n' "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"; fi
  done <"$0"
}

print_help() {
  if [[ -n ${help_message:-} ]]; then
    printf '%b\n' "$help_message"
    return
  fi
  local name meaning
  sed -n '1d; /^#/!q; /^# shellcheck/d; s/^# \{0,1\}//p' "$0"
  printf '\nOptions:\n'
  while IFS=$'\t' read -r name meaning; do
    printf '  --%-18s %s%s\n' "${name//_/-}" "$meaning" "${!name:+ (default: ${!name})}"
  done < <(declared_options)
  printf '  --%-18s %s\n' help "show this text"
}

die() {
  echo "${0##*/}: error: $*" >&2
  exit 1
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then set -- --help; fi

_words=("$@")
for ((_i = 0; _i + 1 < $#; _i += 2)); do
  [[ ${_words[_i]} == --* ]] || break
  if [[ ${_words[_i]} == --config && -n ${_words[_i + 1]} ]]; then
    [[ -f ${_words[_i + 1]} ]] || die "--config ${_words[_i + 1]}: no such file."
    # shellcheck source=/dev/null
    . <(tr -d '\r' <"${_words[_i + 1]}") || die "--config ${_words[_i + 1]}: write one name=value a line."
  fi
done

while (($#)); do
  case $1 in
    --help | -h)
      print_help >&2
      exit 0
      ;;
    --*=*) die "write '${1%%=*} ${1#*=}', with a space in place of '='." ;;
    --*)
      _name=${1#--}
      _name=${_name//-/_}
      [[ $_name =~ ^[A-Za-z][A-Za-z0-9_]*$ && -n ${!_name+set} ]] || die "invalid option $1. See --help."
      (($# > 1)) || die "$1 needs a value. See --help."
      if [[ ${!_name} =~ ^(true|false)$ && ! $2 =~ ^(true|false)$ ]]; then
        die "$1 must be true or false, not '$2'."
      fi
      printf -v "$_name" %s "$2"
      shift 2
      ;;
    *) break ;;
  esac
done
[[ -n ${cmd-unset} ]] || die "--cmd is empty. Set train_cmd in cmd.sh, or pass --cmd run.py."
unset _words _i _name
