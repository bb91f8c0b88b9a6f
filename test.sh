#!/usr/bin/env bash
# Runs the tests, after making the virtual environment if need be. Arguments go to pytest.
#
# Usage: ./test.sh [PYTEST ARGUMENT...]
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"
python=$(utils/find_python.sh --dev true)
OMP_NUM_THREADS=1 exec "$python" -m pytest --numprocesses 2 --dist loadfile "$@"
