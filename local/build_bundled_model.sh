#!/usr/bin/env bash
# Rebuilds the model that `phonedist grade` uses, from the training set of speechocean762.
#
# Usage: local/build_bundled_model.sh [options]
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/../utils/common.sh"

corpus_dir=                       # the unpacked release; else it is downloaded
exp=exp/bundled                   # where the work goes
out=$root/steps/phonedist/bundled # where the model goes
nj=$cores                         # number of jobs
cmd=$train_cmd                    # how to run jobs

# shellcheck source=utils/parse_options.sh
. "$root/utils/parse_options.sh"
(($# == 0)) || die "unexpected argument '$1'. See --help."
load_environment
split=(--nj "$nj" --cmd "$cmd")

"$root/local/prepare_speechocean762.sh" --corpus-dir "$corpus_dir" "$exp/corpus"
call prepare:degraded data="$exp/corpus/train" out="$exp/data"
"$root/steps/make_plp.sh" "${split[@]}" "$exp/data" "$exp/plp"
"$root/steps/recognize.sh" "${split[@]}" "$exp/plp" "$exp/text"
"$root/steps/align.sh" --text "$exp/text/text" "${split[@]}" "$exp/plp" "$exp/ali"
"$root/steps/extract_phone_distances.sh" "${split[@]}" "$exp/plp" "$exp/ali" "$exp/distances"
"$root/steps/extract_embeddings.sh" "${split[@]}" "$exp/plp" "$exp/distances" "$exp/embeddings"
"$root/steps/train_grader.sh" --embeddings "$exp/embeddings" --cmd "$cmd" "$exp/data" "$exp/distances" "$exp/model"
mkdir -p "$out"
cp "$exp"/model/{model.json,weights.safetensors,phones.txt} "$out"
