#!/usr/bin/env bash
# Makes data dirs of a folder of recordings. A file is one speaker, and so is each sub-folder.
#
# Usage: local/prepare_folder.sh --corpus-dir DIR [options] OUT
#   OUT  gets the data dirs train and test
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

corpus_dir=      # the folder of recordings
table=           # spreadsheet of speaker, score, l1, country and text; else the folder's own CSV or TSV
test_share=0.25  # share of speakers for testing, unless the spreadsheet has a column split
seed=0           # seed of all random choices
config=          # shell file that sets any of these options

run_step prepare:folder out "$@"
