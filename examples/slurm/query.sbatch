#!/usr/bin/env bash
# Queries many profiles with Slurm: an array queries the shards, and one job
# merges their results into OUTDIR/query.csv.
#
#   ./query.sbatch OUTDIR SHARDS DIRECTORY... [FLAG...]
#   ./query.sbatch results 64 wkp --metric "Avg time/rank" --query-regions-byname Solve --exclude-regions MPI_
#
# The script submits itself for each step, and prints the last job's id. If a shard
# fails, run the same command again: only missing and partial shards are redone.
# Another command, or a change in the folders, redoes all. An earlier query.csv moves
# to OUTDIR/shards/previous.csv.
#
# Add your account and partition here, or set SBATCH_ACCOUNT and SBATCH_PARTITION.
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=01:00:00
set -euo pipefail

query=${PERFWARP_QUERY:-query}
array_size=${PERFWARP_ARRAY_SIZE:-1000} # More shards go into several arrays, as Slurm's MaxArraySize is 1001 by default.

if [[ $# -lt 3 || ! $2 =~ ^[1-9][0-9]*$ || $3 == --* ]]; then
  echo "usage: $0 OUTDIR SHARDS DIRECTORY... [FLAG...]" >&2
  exit 2
fi
arguments=("$@") out=$1 shards=$2 parts=$1/shards
shift 2
folders=()
while [[ $# -gt 0 && $1 != --* ]]; do
  folders+=("$1")
  shift
done

case ${PERFWARP_STEP:-} in
shard)
  shard=$((PERFWARP_FIRST + SLURM_ARRAY_TASK_ID))
  part=$parts/query-$shard-of-$shards
  "$query" "${folders[@]}" "$@" --shard "$shard/$shards" --output "$part.arrow"
  exec touch "$part.done" # A shard that skipped a file has failed before this line.
  ;;
merge) # With the flags, it refuses shards of another query.
  exec "$query" "$parts"/query-*-of-"$shards".arrow "$@" --merge --output "$out/query.csv"
  ;;
esac

# submit STEP DEPENDENCY [FIRST TASKS] prints the id of the job. The dependency may be empty.
# With TASKS it is an array, whose task 0 takes the shard FIRST.
submit() {
  local id
  id=$(PERFWARP_STEP=$1 PERFWARP_FIRST=${3:-0} sbatch --parsable --export=ALL \
    --job-name="query-$1" --output="$parts/$1${4:+-$3+%a}.log" \
    ${4:+--array="$4"} ${2:+--dependency="$2"} "$0" "${arguments[@]}") || return
  echo "${id%%;*}"
}

# Shards are kept only for the same command, program and inputs.
mkdir -p "$parts"
job=$({
  printf '%q ' "$PWD" "${arguments[@]}"
  find -L "$(command -v "$query")" "${folders[@]}" \
    -samefile "$parts" -prune -o ! -type d ! -name query.csv -printf '%p %s %T@ %C@\n' 2>&1 || true
} | LC_ALL=C sort | sha256sum)
if [[ ! -e $parts/job || $(<"$parts/job") != "$job" ]]; then
  rm -f "$parts"/query-*-of-*.{arrow,done}
  echo "$job" >"$parts/job"
fi
[[ ! -e $out/query.csv ]] || mv "$out/query.csv" "$parts/previous.csv"

arrays=
for ((first = 0; first < shards; first += array_size)); do
  tasks=
  for ((i = first; i < shards && i < first + array_size; i++)); do
    part=$parts/query-$i-of-$shards
    if [[ ! -e $part.arrow || ! -e $part.done ]]; then
      rm -f "$part".{arrow,done}
      tasks+=,$((i - first))
    fi
  done
  [[ -z $tasks ]] || arrays+=:$(submit shard '' "$first" "${tasks#,}")
done
# The merge runs even if a shard failed, so that its log names the shard.
submit merge "${arrays:+afterany$arrays}"
