#!/usr/bin/env bash
# Measures the efficiencies and the profile of a trace with Slurm: each task of an array takes a share of
# the ranks, and one job merges their results into OUTDIR/efficiencies.csv and OUTDIR/profile.arrow.
#
#   ./insight.sbatch TRACE OUTDIR SHARDS [FLAG...]
#   ./insight.sbatch huge.prv results 8 --keep-partial
#
# The script submits itself for each step, and prints the last job's id. If a shard
# fails, run the same command again: only missing shards are redone. Another command,
# or a change in the trace, redoes all. The table is also in OUTDIR/shards/merge.log.
#
# Add your account and partition here, or set SBATCH_ACCOUNT and SBATCH_PARTITION.
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=01:00:00
set -euo pipefail

insight=${PERFWARP_INSIGHT:-insight}
array_size=${PERFWARP_ARRAY_SIZE:-1000} # More shards go into several arrays, as Slurm's MaxArraySize is 1001 by default.

if [[ $# -lt 3 || ! $3 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 TRACE OUTDIR SHARDS [FLAG...]" >&2
  exit 2
fi
arguments=("$@") trace=$1 out=$2 shards=$3 parts=$2/shards
shift 3

case ${PERFWARP_STEP:-} in
shard) exec "$insight" "$trace" "$@" --shard "$((PERFWARP_FIRST + SLURM_ARRAY_TASK_ID))/$shards" --outdir "$parts" ;;
merge) exec "$insight" "$parts"/insight-*-of-"$shards".arrow "$@" --merge --outdir "$out" ;;
esac

# submit STEP DEPENDENCY [FIRST TASKS] prints the id of the job. The dependency may be empty.
# With TASKS it is an array, whose task 0 takes the shard FIRST.
submit() {
  local id
  id=$(PERFWARP_STEP=$1 PERFWARP_FIRST=${3:-0} sbatch --parsable --export=ALL \
    --job-name="insight-$1" --output="$parts/$1${4:+-$3+%a}.log" \
    ${4:+--array="$4"} ${2:+--dependency="$2"} "$0" "${arguments[@]}") || return
  echo "${id%%;*}"
}

[[ -r $trace ]] || { echo "$0: cannot read $trace" >&2 && exit 1; } # A mistake should show before the jobs have queued.

# Shards are kept only for the same command, program and inputs.
mkdir -p "$parts"
job=$({
  printf '%q ' "$PWD" "${arguments[@]}"
  find -L "$(command -v "$insight")" "$trace" "${trace%.prv*}".{pcf,row} ! -type d -printf '%p %s %T@ %C@\n' 2>&1 || true
} | LC_ALL=C sort | sha256sum)
if [[ ! -e $parts/insight-job || $(<"$parts/insight-job") != "$job" ]]; then
  rm -f "$parts"/insight-*-of-*.arrow
  echo "$job" >"$parts/insight-job"
fi
for name in efficiencies.csv profile.arrow; do # They must not pass for the results of a job that fails.
  [[ ! -e $out/$name ]] || mv "$out/$name" "$parts/previous-$name"
done

arrays=
for ((first = 0; first < shards; first += array_size)); do
  tasks=
  for ((i = first; i < shards && i < first + array_size; i++)); do
    [[ -e $parts/insight-$i-of-$shards.arrow ]] || tasks+=,$((i - first))
  done
  [[ -z $tasks ]] || arrays+=:$(submit shard '' "$first" "${tasks#,}")
done
# The merge runs even if a shard failed, so that its log names the shard.
submit merge "${arrays:+afterany$arrays}"
