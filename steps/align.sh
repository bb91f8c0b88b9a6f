#!/usr/bin/env bash
# Aligns words and phones to recordings, with pocketsphinx.
#
# Usage: steps/align.sh [options] DATA OUT
#   DATA  a data dir with wav.scp and, for words that the dictionary lacks, maybe lexicon.txt
#   OUT   gets phone.ctm and word.ctm, with confidences
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

text=           # what is said in each utterance; else DATA/text
max_lost=0.1    # share of utterances that may be lost
nj=$cores       # number of jobs
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step audio:align "data out" "$@"
