#!/usr/bin/env bash
# Synthesises the demo corpus, whose accents and alignments are known.
#
# Usage: local/prepare_demo.sh [options] OUT
#   OUT  gets the data dirs train and test, audio/ and true_phones.ctm
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

speakers=80  # how many; a quarter are for testing
seed=0       # seed of all random choices
config=      # shell file that sets any of these options

run_step prepare:demo out "$@"
