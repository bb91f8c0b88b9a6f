#!/usr/bin/env bash
# Reads a whole data dir, and reports all its problems at once. Nothing is written.
#
# Usage: utils/validate_data.sh [options] DATA
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

ali=     # a phone CTM, alignment dir, decode dir or TextGrids; else DATA/phone.ctm[.gz]
lang=    # lang dir with the aligner's phones.txt; data/lang is used if present
config=  # shell file that sets any of these options

run_step validate:validate data "$@"
