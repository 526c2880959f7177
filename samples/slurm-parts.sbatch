#!/bin/sh
# One long file as a Slurm job array. From a folder that every node sees:
#
#     id=$(sbatch --parsable --array=1-8 slurm-parts.sbatch 8 in.mkv parts -vf denoise -crf 20)
#     sbatch --dependency=afterok:"$id" --kill-on-invalid-dep=yes \
#         --wrap 'framelane join parts/*.mkv --out whole.mkv'
#
# If a task fails or is killed, submit both again: a part that is finished returns at once.
#SBATCH --job-name=framelane
#SBATCH --output=framelane-%A-%a.log
#SBATCH --requeue
set -eu

if [ $# -lt 3 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=1-N slurm-parts.sbatch N INPUT PARTS_FOLDER [OPTIONS...]" >&2
    exit 2
fi
# N is an argument, since SLURM_ARRAY_TASK_COUNT is 1 for a task that is submitted again alone.
count=$1 input=$2 folder=$3
shift 3

mkdir -p "$folder"
exec "${FRAMELANE:-framelane}" -i "$input" "$@" --part "$SLURM_ARRAY_TASK_ID/$count" \
    "$folder/$SLURM_ARRAY_TASK_ID.mkv"
