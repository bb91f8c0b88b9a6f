#!/usr/bin/env bash
# Makes Kaldi's PLP features, and pitch, from recordings.
#
# Usage: steps/make_plp.sh [options] DATA OUT
#   DATA  a data dir with wav.scp, utt2spk and maybe segments
#   OUT   becomes a data dir with feats.scp and f0.scp
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

plp_config=     # options of compute-plp-feats; else conf/plp.conf
max_lost=0.1    # share of utterances that may be lost
nj=$cores       # number of jobs
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step audio:make_plp "data out" "$@"
