#!/usr/bin/env bash
# Measures each speaker's phone distances with a Siamese encoder.
#
# Usage: steps/extract_siamese_distances.sh [options] MODEL DISTANCES OUT
#   MODEL      the output of steps/train_siamese.sh
#   DISTANCES  the output of steps/extract_phone_distances.sh
#   OUT        gets distances.{ark,scp}, pairs.txt and phones.txt, and pairs.json with the encoder's accuracy
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

num_threads=2  # threads for the job
cmd=$cuda_cmd  # how to run jobs; a GPU is used if they have one
config=        # shell file that sets any of these options

run_step siamese:measure "model distances out" "$@"
