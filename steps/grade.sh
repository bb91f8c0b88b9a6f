#!/usr/bin/env bash
# Scores the speakers of a data dir with a saved model. No labels are needed.
#
# Usage: steps/grade.sh [options] MODEL DATA OUT
#   MODEL  the output of steps/train_grader.sh
#   DATA   a data dir; what it lacks (features, text, alignments) is made under OUT from wav.scp
#   OUT    gets spk2score, spk2flag and unscored
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

ali=            # a phone CTM, alignment dir, decode dir or TextGrids; else DATA/phone.ctm[.gz]
lang=           # lang dir with the aligner's phones.txt; data/lang is used if present
distances=      # the output of steps/extract_phone_distances.sh for DATA, if it is at hand
embeddings= # output of steps/extract_embeddings.sh, for the system best
set=           # such as "recognizer.model=pocketsphinx"
min_speech=10   # seconds of speech below which a speaker is flagged
max_lost=0.1    # share of utterances that may be lost
nj=$cores       # number of jobs
num_threads=2   # threads for the job
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step predict:predict "model data out" "$@"
