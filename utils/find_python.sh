#!/usr/bin/env bash
# Prints the path of a Python that has phonedist, and makes a virtual environment if there is none.
#
# Usage: utils/find_python.sh [options]
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")

dev=false  # always use the virtual environment, and add the tools for tests and checks

# shellcheck source=utils/parse_options.sh
. "$root/utils/parse_options.sh"

if [[ -f $root/.python ]]; then # written by `phonedist init`
  python=$(<"$root/.python")
  [[ -x $python ]] || die "$python is gone. Put the path of a Python that has phonedist in $root/.python."
  echo "$python"
  exit
fi

venv=$root/.venv
[[ -w $root || -d $venv ]] || venv=${XDG_CACHE_HOME:-$HOME/.cache}/phonedist/venv$(cksum <<<"$root" | tr ' ' -)
extras=
if $dev; then extras="[dev]"; fi

is_ready() {
  [[ -f $venv/ready$extras && $(<"$venv/ready$extras") == "$root$(<"$root/pyproject.toml")" ]]
}

is_recent() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null
}

if ! is_ready; then
  for python in python3 python3.{15,16,17} ""; do
    [[ -n $python ]] || die "phonedist needs Python 3.15 or later. Install one, and put it on PATH."
    if is_recent "$python"; then break; fi
  done
  installed='import importlib.metadata as m, sys; m.version("phonedist"); print(sys.executable)'
  if [[ ! -d $venv ]] && ! $dev && "$python" -P -c "$installed" 2>/dev/null; then exit; fi
  mkdir -p "$venv"
  exec 9>>"$venv/lock"
  "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
  if ! is_ready; then
    echo "phonedist: installing Python packages into $venv (once; log: $venv/install.log)" >&2
    is_recent "$venv/bin/python" || rm -rf "${venv:?}"/{bin,lib} # venv would keep the links to an older Python
    { "$python" -m venv "$venv" && "$venv/bin/python" -m pip install --editable "$root$extras"; } \
      >"$venv/install.log" 2>&1 || die "the installation failed. See $venv/install.log, then run again."
    printf %s "$root$(<"$root/pyproject.toml")" | tee "$venv/ready" >"$venv/ready$extras"
  fi
fi
echo "$venv/bin/python"
