#!/usr/bin/env bash
# Pre-trains the Siamese encoder on pairs of phone instances. No labels are needed.
#
# Usage: steps/train_siamese.sh [options] DISTANCES MODEL
#   DISTANCES  the output of steps/extract_phone_distances.sh for the training set
#   MODEL      gets the encoder, for --siamese and for steps/extract_siamese_distances.sh
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

set=           # changes to conf/siamese.toml, such as "siamese.loss=binary"
seed=0         # seed of all random choices
num_threads=2  # threads for the job
cmd=$cuda_cmd  # how to run jobs; a GPU is used if they have one
config=        # shell file that sets any of these options

run_step siamese:pretrain "distances model" "$@"
