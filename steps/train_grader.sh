#!/usr/bin/env bash
# Trains a grader on the speakers that have scores.
#
# Usage: steps/train_grader.sh [options] DATA DISTANCES MODEL
#   DATA       a data dir with spk2score or utt2score
#   DISTANCES  the output of steps/extract_phone_distances.sh for DATA
#   MODEL      gets a self-contained model for steps/grade.sh
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

system=best     # best, base, pdf, base_pdf, gp or siamese
siamese=        # output of steps/train_siamese.sh, for the system siamese
scale=          # a scale of conf/scales.toml; else DATA/score_scale, else the range of the scores
embeddings= # output of steps/extract_embeddings.sh, for the system best
set=            # changes to conf/, such as "dnn.layers=2 gp.features=pdf"
seed=0          # seed of all random choices
num_threads=2   # threads for the job
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step train:train "data distances model" "$@"
