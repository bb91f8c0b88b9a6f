# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by run.sh: turns its options into the sets and folders of an experiment, and locks it.

cmd=$train_cmd
# shellcheck source=utils/parse_options.sh
. "$root/utils/parse_options.sh"
(($# == 0)) || die "unexpected argument '$1': every value needs its option. See --help."
[[ $stage =~ ^[0-8]$ && $stop_stage =~ ^[0-9]+$ ]] || die "--stage and --stop-stage take a number from 0 to 8."
((stage <= stop_stage)) || die "--stage $stage comes after --stop-stage $stop_stage."
if [[ $cmd != "$train_cmd" ]]; then train_cmd=$cmd cuda_cmd=$cmd; fi

say() { echo "${0##*/}: $*" >&2; }
has_alignment() { [[ -f $1/phone.ctm || -f $1/phone.ctm.gz ]]; }
runs() { ((stage <= $1 && $1 <= stop_stage)); }

if [[ -z $corpus$train$test$train_ali$corpus_dir && ! -e data/train ]]; then
  say "no data named and no data/train here, so running the demo on synthetic speech"
  corpus=demo
fi
if [[ -n $corpus && ! -f $root/local/prepare_$corpus.sh ]]; then
  die "there is no corpus '$corpus'. Choose demo, speechocean762 or folder."
fi
[[ -n $corpus || -z $corpus_dir ]] || die "--corpus-dir needs --corpus speechocean762 or --corpus folder."
if [[ $corpus == demo ]]; then # small models and no download, so that it is quick and works offline
  set="dnn.units=200 siamese.epochs=10 siamese_grader.epochs=10 encoder.model=none $set"
fi
train=${train:-data/${corpus:+$corpus/}train}
test=${test:-data/${corpus:+$corpus/}test}
exp=${exp:-exp/${corpus:-phonedist}}
steps=$root/steps
split=(--max-lost "$max_lost" --nj "$nj" --cmd "$train_cmd")

# One element for each set, the training set first.
IFS=, read -ra sources <<<"$test"
IFS=, read -ra alis <<<"$test_ali"
if [[ -n $test_ali ]] && ((${#alis[@]} != ${#sources[@]})); then
  die "--test names ${#sources[@]} sets but --test-ali ${#alis[@]}. Give one alignment for each."
fi
names=(train)
for source in "${sources[@]}"; do
  if [[ $source =~ (^|/)\.\.?/*$ ]]; then source=$(readlink -f -- "$source"); fi
  names+=("$(basename -- "$source")")
done
sources=("$train" "${sources[@]}")
alis=("$train_ali" "${alis[@]}")
features=("${sources[@]}")

load_environment

show_results() {
  if runs 8; then
    cat "$exp/RESULTS.md"
    say "done: see $exp/report.html, RESULTS.md and results.json"
  fi
}

# Ends the run if one with these options has finished and nothing has changed since. Else sets `state`.
stop_if_finished() {
  local name options=
  while read -r name _; do options+="$name=${!name}"$'\n'; done < <(declared_options)
  state=$(call rerun:state exp="$exp" train="$train" tests="$test" options="$options")
  if [[ $state == finished ]]; then
    say "$exp is up to date"
    show_results
    exit
  fi
}

# Checks the sets, lists in `models` each TASK/SYSTEM that the labels allow, and takes the lock on EXP.
plan_models() {
  local planned
  planned=$(call recipe:plan train="$train" tests="$test" systems="$systems" country_l1="$country_l1" \
    min_speakers="$min_speakers" set="$set" stages="$(seq -s ' ' "$stage" "$stop_stage")")
  read -ra models <<<"$planned"
  embed=false # `best` listens to the recordings if every set has them
  if [[ $planned == */best* ]]; then embed=true; fi
  for source in "${sources[@]}"; do
    [[ -f $source/wav.scp ]] || embed=false
  done
  mkdir -p -- "$exp" || die "cannot create $exp. Choose a writable folder with --exp."
  exec 9>>"$exp/.run.lock"
  call recipe:lock exp="$exp" descriptor=9
}

# train_and_test TASK SYSTEM FOLDER PRETRAINED SETTINGS
train_and_test() {
  local task=$1 system=$2 folder=$3 launcher=$train_cmd trainer predictor i
  if [[ $system == siamese ]]; then launcher=$cuda_cmd; fi
  local job=(--num-threads "$num_threads" --cmd "$launcher")
  if [[ $task == grade ]]; then
    trainer=("$steps/train_grader.sh" --scale "$scale") predictor=$steps/grade.sh
  else
    trainer=("$steps/train_classifier.sh" --task "$task" --country-l1 "$country_l1" --min-speakers "$min_speakers")
    predictor=$steps/classify.sh
  fi
  local heard=
  if $embed; then heard=$exp/embeddings; fi
  "${trainer[@]}" --embeddings "${heard:+$heard/train}" --system "$system" --siamese "$4" --set "$5" --seed "$seed" "${job[@]}" \
    "$train" "$exp/distances/train" "$folder/model"
  for ((i = 1; i < ${#names[@]}; i++)); do
    "$predictor" --distances "$exp/distances/${names[i]}" --embeddings "${heard:+$heard/${names[i]}}" \
      "${job[@]}" "$folder/model" "${sources[i]}" "$folder/${names[i]}"
  done
}

# pretrain_and_test FIRST_SET FOLDER SETTINGS
pretrain_and_test() {
  local folder=$2 job=(--num-threads "$num_threads" --cmd "$cuda_cmd") name
  "$steps/train_siamese.sh" --set "$3" --seed "$seed" "${job[@]}" "$exp/distances/train" "$folder/model"
  for name in "${names[@]:$1}"; do
    "$steps/extract_siamese_distances.sh" "${job[@]}" "$folder/model" "$exp/distances/$name" "$folder/$name"
  done
}
