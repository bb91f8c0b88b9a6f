#!/usr/bin/env bash
# The phonedist recipe: from recordings or Kaldi features to proficiency scores, first language and country.
#
# Usage: ./run.sh [options]
#   ./run.sh                                  a demo on synthetic speech
#   ./run.sh --stage 3                        data/train and data/test of a Kaldi set-up
#   ./run.sh --corpus folder --corpus-dir DIR a folder of recordings
#
# Stages: 0 data, 1 PLP, 2 recognition and alignment, 3 distances, 4 Siamese pre-training,
#         5 graders, 6 first language, 7 country, 8 report. Work that is up to date is skipped.
# shellcheck disable=SC2034
set -euo pipefail
# shellcheck source=utils/common.sh
. "$(dirname "$(readlink -f "$0")")/utils/common.sh"

stage=0             # first stage to run
stop_stage=8        # last stage to run
corpus=             # demo, speechocean762 or folder; it is prepared in data/NAME
corpus_dir=         # where the corpus is
train=              # training data dir; else data/train
test=               # test data dirs, separated by commas; else data/test
train_ali=          # phone CTM, alignment dir, decode dir or TextGrids; else DATA/phone.ctm[.gz]
test_ali=           # the same for each test set, separated by commas
lang=               # lang dir with the aligner's phones.txt; data/lang is used if present
phones=             # file that lists the phone inventory, such as conf/phones/english47.txt
ignore_text=false   # recognise the speech even where there is a transcript
systems="best base pdf base_pdf gp siamese" # what to train
grid=false          # also train every variant of the Siamese network, for the 2018 paper's tables
scale=              # the scores' scale in conf/scales.toml
country_l1=         # the L1 whose countries are told apart; else the commonest that has two
min_speakers=5      # training speakers that a class needs
max_lost=0.1        # share of utterances that a stage may lose
set=                # changes to conf/, such as "dnn.layers=2 siamese.pooling=centre"
exp=                # where results go; else exp/phonedist, or exp/NAME for a corpus
nj=$cores           # number of jobs
num_threads=2       # threads for each job that trains or applies a model
cmd=                # how to run jobs; else train_cmd and cuda_cmd of cmd.sh
seed=0              # seed of all random choices
config=             # shell file that sets any of these options

# shellcheck source=utils/experiment.sh
. "$root/utils/experiment.sh" # parses the options; sets names, sources, alis and the helpers used below

if runs 0 && [[ -n $corpus ]]; then
  "$root/local/prepare_$corpus.sh" ${corpus_dir:+--corpus-dir "$corpus_dir"} "data/$corpus"
fi
stop_if_finished
plan_models

for i in "${!names[@]}"; do
  data=${sources[i]} name=${names[i]}
  if [[ -f $data/wav.scp && ! -f $data/feats.scp ]]; then
    features[i]=$exp/plp/$name
    if runs 1; then "$steps/make_plp.sh" "${split[@]}" "$data" "${features[i]}"; fi
  fi
  if [[ -z ${alis[i]:-} && -f $data/wav.scp ]] && ! has_alignment "$data"; then
    alis[i]=$exp/ali/$name
    if runs 2; then
      "$steps/recognize.sh" --ignore-text "$ignore_text" --set "$set" "${split[@]}" "${features[i]}" "$exp/text/$name"
      "$steps/align.sh" --text "$exp/text/$name/text" "${split[@]}" "${features[i]}" "${alis[i]}"
    fi
  elif $ignore_text; then
    die "--ignore-text needs $data/wav.scp, and no alignment given for it."
  fi
done

if runs 3; then
  for i in "${!names[@]}"; do
    "$steps/extract_phone_distances.sh" --lang "$lang" --phones "$phones" "${split[@]}" \
      "${features[i]}" "${alis[i]:-${sources[i]}}" "$exp/distances/${names[i]}"
    phones=$exp/distances/train/phones.txt
    if $embed; then
      "$steps/extract_embeddings.sh" --set "$set" --nj "$nj" --cmd "$cuda_cmd" \
        "${features[i]}" "$exp/distances/${names[i]}" "$exp/embeddings/${names[i]}"
    fi
  done
fi

if runs 4 && [[ " $systems " == *" siamese "* ]]; then
  pretrain_and_test 0 "$exp/siamese" "$set"
fi

for model in "${models[@]}"; do
  task=${model%/*} system=${model#*/}
  case $task in
    grade) runs 5 || continue ;;
    l1) runs 6 || continue ;;
    country) runs 7 || continue ;;
  esac
  train_and_test "$task" "$system" "$exp/$model" "$exp/siamese/model" "$set"
done

if $grid; then
  for loss in binary kl; do
    for pooling in standard centre attention; do
      runs 4 || break
      pretrain_and_test 1 "$exp/grid/${pooling}_$loss" "$set siamese.pooling=$pooling siamese.loss=$loss"
    done
    for combine in average attention; do
      if ! runs 5 || [[ ${models[*]} != *grade/* ]]; then break; fi
      train_and_test grade siamese "$exp/grid/${loss}_$combine" "$exp/grid/attention_$loss/model" \
        "$set siamese_grader.combine=$combine"
    done
  done
fi

if runs 8; then
  "$steps/report.sh" --systems "$systems" --cmd "$train_cmd" "$train" "$test" "$exp"
fi
call rerun:record exp="$exp" state="$state"
show_results
