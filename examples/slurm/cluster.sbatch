#!/usr/bin/env bash
# Clusters a Paraver trace with Slurm, in five dependent steps: an array samples the
# shards, one job fits the model, an array writes each shard's part of the outputs,
# an array copies the parts into place, and one job gives the outputs their names.
#
#   ./cluster.sbatch TRACE OUTDIR SHARDS [FLAG...] [-- FLAG...]
#   ./cluster.sbatch run.prv results 64 --min-duration 10us -- --features Duration
#
# Flags before the -- choose bursts, and go to every step. Those after it shape
# the model; or put --model FILE there, to label by the model of an earlier run.
# The script submits itself for each step, and prints the last job's id.
# If a shard fails, run the same command again: only missing shards are redone.
# Another command, or a change in the trace, redoes all, and moves the earlier trace and
# tables to OUTDIR/shards/previous. OUTDIR/shards is as large as the outputs, and may be
# removed once they are there.
#
# Add your account and partition here, or set SBATCH_ACCOUNT and SBATCH_PARTITION.
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=1G
#SBATCH --time=12:00:00
set -euo pipefail

cluster=${PERFWARP_CLUSTER:-cluster}
memory=1GB # This must fit within --mem above.
array_size=${PERFWARP_ARRAY_SIZE:-1000} # More shards go into several arrays, as Slurm's MaxArraySize is 1001 by default.

if [[ $# -lt 3 || ! $3 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 TRACE OUTDIR SHARDS [FLAG...] [-- FLAG...]" >&2
  exit 2
fi
arguments=("$@") trace=$1 out=$2 shards=$3 parts=$2/shards
common=("$trace" --memory "$memory") shaping=() after= earlier=
shift 3
while [[ $# -gt 0 ]]; do
  case $1 in
  --) after=yes ;;
  --model) earlier=${2:?--model needs a file} && shift ;;
  --model=*) earlier=${1#*=} ;;
  *) if [[ -n $after ]]; then shaping+=("$1"); else common+=("$1"); fi ;;
  esac
  shift
done
set -- ${shaping[@]+"${shaping[@]}"}
if [[ -n $earlier && $# -gt 0 ]]; then
  echo "$0: $1 shapes a new model, so it cannot go with --model" >&2
  exit 2
fi

shard=$((${PERFWARP_FIRST:-0} + ${SLURM_ARRAY_TASK_ID:-0}))/$shards
fitted=$out
[[ -z $earlier ]] || fitted=$parts # Only the survey of that fit is used then.
model=${earlier:-$out/model.arrow}
case ${PERFWARP_STEP:-} in
sample) exec "$cluster" "${common[@]}" "$@" --outdir "$parts" --shard "$shard" ;;
fit) exec "$cluster" "${common[@]}" "$@" --outdir "$fitted" --merge "$parts"/sample-*-of-"$shards".arrow ;;
write) exec "$cluster" "${common[@]}" --model "$model" --outdir "$parts" --shard "$shard" --survey "$fitted/survey.json" ;;
place) exec "$cluster" "${common[@]}" --model "$model" --outdir "$out" --shard "$shard" --merge "$parts"/part-*-of-"$shards".json ;;
merge) exec "$cluster" "${common[@]}" --model "$model" --outdir "$out" --merge "$parts"/part-*-of-"$shards".json ;;
esac

# submit STEP DEPENDENCY [FIRST TASKS] prints the id of the job. The dependency may be empty.
# With TASKS it is an array, whose task 0 takes the shard FIRST.
submit() {
  local id
  id=$(PERFWARP_STEP=$1 PERFWARP_FIRST=${3:-0} sbatch --parsable --export=ALL --kill-on-invalid-dep=yes \
    --job-name="cluster-$1" --output="$parts/$1${4:+-$3+%a}.log" \
    ${4:+--array="$4"} ${2:+--dependency="$2"} "$0" "${arguments[@]}") || return
  echo "${id%%;*}"
}

# submit_missing STEP DEPENDENCY [KIND EXTENSION] submits the shards that have no file of that kind
# yet, or with no kind all of them, and prints ":ID" for each array. A file appears whole or not at all.
submit_missing() {
  local first i tasks id
  for ((first = 0; first < shards; first += array_size)); do
    tasks=
    for ((i = first; i < shards && i < first + array_size; i++)); do
      [[ $# -gt 2 && -e $parts/$3-$i-of-$shards.$4 ]] || tasks+=,$((i - first))
    done
    [[ -n $tasks ]] || continue
    id=$(submit "$1" "$2" "$first" "${tasks#,}") || return
    printf ':%s' "$id"
  done
}

for input in "$trace" ${earlier:+"$earlier"}; do # A mistake should show before the jobs have queued.
  [[ -r $input ]] || { echo "$0: cannot read $input" >&2 && exit 1; }
done
stem=${trace%.prv*}
# Shards are kept only for the same command, program and inputs.
mkdir -p "$parts"
job=$({
  printf '%q ' "$PWD" "${arguments[@]}"
  find -L "$(command -v "$cluster")" "$trace" ${earlier:+"$earlier"} "$stem".{pcf,row}{,.gz} -printf '%p %s %T@ %C@\n' 2>&1 || true
} | LC_ALL=C sort | sha256sum)
if [[ ! -e $parts/job || $(<"$parts/job") != "$job" ]]; then
  rm -f "$parts"/{sample,labels}-*-of-*.arrow "$parts"/part-*-of-*.{json,*.{trace,bursts,normalized,warped}}
  rm -rf "$out"/.perfwarp-joining-*
  for name in "${stem##*/}".clustered.{prv,pcf,row} {clusters_info,original_units_with_clusters,{normalized,warped}_points}.csv; do
    [[ -e $out/$name ]] || continue
    mkdir -p "$parts/previous"
    mv "$out/$name" "$parts/previous/" # It must not pass for the result of a job that fails.
  done
  echo "$job" >"$parts/job"
fi

# A step that merges runs even if a shard failed, so that its log names the shard.
sample=$(submit_missing sample '' sample arrow)
fit=$(submit fit "${sample:+afterany$sample}")
write=$(submit_missing write "afterok:$fit" part json)
place=$(submit_missing place "afterok:$fit${write:+,afterany$write}")
submit merge "afterok:$fit,afterany$place" # It copies the share of any task that failed to.
