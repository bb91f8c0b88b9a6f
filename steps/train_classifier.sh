#!/usr/bin/env bash
# Trains a classifier of first language, or of country within one first language.
#
# Usage: steps/train_classifier.sh [options] DATA DISTANCES MODEL
#   DATA       a data dir with spk2l1 or spk2country
#   DISTANCES  the output of steps/extract_phone_distances.sh for DATA
#   MODEL      gets a self-contained model for steps/classify.sh
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

task=l1         # l1 or country
system=best     # best, base, pdf, base_pdf or siamese
siamese=        # output of steps/train_siamese.sh, for the system siamese
country_l1=     # the L1 whose countries are told apart; else the commonest that has two
min_speakers=5  # training speakers that a class needs
embeddings= # output of steps/extract_embeddings.sh, for the system best
set=            # changes to conf/, such as "dnn.layers=2 gp.features=pdf"
seed=0          # seed of all random choices
num_threads=2   # threads for the job
cmd=$train_cmd  # how to run jobs
config=         # shell file that sets any of these options

run_step train:train "data distances model" "$@"
