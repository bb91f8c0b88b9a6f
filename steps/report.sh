#!/usr/bin/env bash
# Judges an experiment's predictions, and writes results.json, RESULTS.md and report.html into EXP.
#
# Usage: steps/report.sh [options] TRAIN TESTS EXP
#   TRAIN  the training data dir
#   TESTS  the test data dirs, separated by commas
#   EXP    the folder that run.sh filled
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

systems=        # the systems to report; else all that are there
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step report:report "train tests exp" "$@"
