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
  part=$parts/query-$SLURM_ARRAY_TASK_ID-of-$shards
  "$query" "${folders[@]}" "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --output "$part.arrow"
  exec touch "$part.done" # A shard that skipped a file has failed before this line.
  ;;
merge) # With the flags, it refuses shards of another query.
  exec "$query" "$parts"/query-*-of-"$shards".arrow "$@" --merge --output "$out/query.csv"
  ;;
esac

# submit STEP SHARDS DEPENDENCY prints the id of the job. The last two may be empty.
submit() {
  local id
  id=$(PERFWARP_STEP=$1 sbatch --parsable --export=ALL --job-name="query-$1" --output="$parts/$1${2:+-%a}.log" \
    ${2:+--array="$2"} ${3:+--dependency="$3"} "$0" "${arguments[@]}") || return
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

missing='' array=''
for ((i = 0; i < shards; i++)); do
  part=$parts/query-$i-of-$shards
  if [[ ! -e $part.arrow || ! -e $part.done ]]; then
    rm -f "$part".{arrow,done}
    missing+=,$i
  fi
done
[[ -z $missing ]] || array=$(submit shard "${missing#,}" '')
# The merge runs even if a shard failed, so that its log names the shard.
submit merge '' "${array:+afterany:$array}"
