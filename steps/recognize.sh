#!/usr/bin/env bash
# Recognises the utterances that have no text.
#
# Usage: steps/recognize.sh [options] DATA OUT
#   DATA  a data dir with wav.scp
#   OUT   gets `text` for every utterance, and `errors` for those that have a reference
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

ignore_text=false  # recognise those that have text too
set=               # such as "recognizer.model=openai/whisper-small.en"
max_lost=0.1       # share of utterances that may be lost
nj=$cores          # number of jobs
cmd=$train_cmd     # how to run jobs
config=            # shell file that sets any of these options

run_step audio:recognize "data out" "$@"
