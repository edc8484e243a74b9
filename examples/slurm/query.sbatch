#!/usr/bin/env bash
# Queries many profiles with Slurm: an array queries the shards, and one job
# merges their results into OUTDIR/query.csv.
#
#   ./query.sbatch OUTDIR SHARDS DIRECTORY... [FLAG...]
#   ./query.sbatch results 64 wkp --metric "Avg time/rank" --exclude-regions MPI_
#
# The script submits itself for each step, and prints the last job's id. If a shard
# fails, run the same command again: only missing shards are redone. So a new query,
# or one of new profiles, needs a new OUTDIR.
#
# Add your account and partition here, or set SBATCH_ACCOUNT and SBATCH_PARTITION.
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=01:00:00
set -euo pipefail

query=${PERFWARP_QUERY:-query}

if [[ $# -lt 3 || ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 OUTDIR SHARDS DIRECTORY... [FLAG...]" >&2
  exit 2
fi
arguments=("$@") out=$1 shards=$2 parts=$1/shards
shift 2

case ${PERFWARP_STEP:-} in
shard)
  exec "$query" "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --output "$parts/query-$SLURM_ARRAY_TASK_ID-of-$shards.arrow"
  ;;
merge)
  while [[ $# -gt 0 && $1 != --* ]]; do shift; done # with the flags, it refuses shards of another query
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

mkdir -p "$parts"
missing='' array=''
for ((i = 0; i < shards; i++)); do # a file appears whole or not at all
  [[ -e $parts/query-$i-of-$shards.arrow ]] || missing+=,$i
done
[[ -z $missing ]] || array=$(submit shard "${missing#,}" '')
# The merge runs even if a shard failed, so that its log names the shard.
submit merge '' "${array:+afterany:$array}"
