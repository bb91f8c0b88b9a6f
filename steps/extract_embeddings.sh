#!/usr/bin/env bash
# Runs a pretrained encoder over the recordings, and keeps a vector for each phone, for the system best.
#
# Usage: steps/extract_embeddings.sh [options] DATA DISTANCES OUT
#   DATA       a data dir with wav.scp
#   DISTANCES  the output of steps/extract_phone_distances.sh for DATA
#   OUT        is for the option --embeddings of the other steps
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

set=            # such as "encoder.model=/my/whisper-base"
nj=$cores       # number of jobs
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step embed:embed "data distances out" "$@"
