#!/usr/bin/env bash
# Fits a Gaussian to each speaker's phones, and writes the distances between them, with fluency features.
#
# Usage: steps/extract_phone_distances.sh [options] DATA ALI OUT
#   DATA  a data dir with feats.scp and utt2spk
#   ALI   a phone CTM (plain or .gz), an alignment dir, a decode dir, or a folder of TextGrids
#   OUT   gets distances.{ark,scp}, stats.{ark,scp}, fluency.{ark,scp} and their legends
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

lang=           # lang dir with the aligner's phones.txt; data/lang is used if present
phones=         # file that lists the phone inventory; else it comes from --lang or from ALI
min_frames=10   # frames that a phone needs to have distances
frame_shift=    # seconds between feature frames; else DATA/frame_shift, else 0.01
min_speech=10   # seconds of speech below which a speaker is flagged
max_lost=0.1    # share of utterances that may be lost
lm_weight=10    # language model weight for the best path of a decode dir
nj=$cores       # number of jobs
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step extract:extract "data ali out" "$@"
