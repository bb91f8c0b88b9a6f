# shellcheck shell=bash
# The recipe's environment. A path.sh in the folder where you stand is read before this one.
# Set PHONEDIST_PYTHON to choose the interpreter yourself.

PHONEDIST_ROOT=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
PHONEDIST_PYTHON=${PHONEDIST_PYTHON:-$("$PHONEDIST_ROOT/utils/find_python.sh")} || return 1
export PHONEDIST_ROOT PHONEDIST_PYTHON
export PATH=$PATH:$PHONEDIST_ROOT/utils:${PHONEDIST_PYTHON%/*}
