#!/usr/bin/env bash
# One job on MPI:      sbatch --nodes=100 --ntasks-per-node=1 slurm-job.sh ndvi scenes/ out/
# An array, no MPI:    sbatch --array=0-99 slurm-job.sh ndvi scenes/ out/
# For GPUs, ask for as many as there are tasks on a node. Outputs that exist are skipped, so a job
# that is put back in the queue goes on where it was.
#SBATCH --job-name=spate
#SBATCH --cpus-per-task=16
#SBATCH --requeue
set -euo pipefail
options=(--json --threads "$SLURM_CPUS_PER_TASK")

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    # The array may be any unbroken range. After a failure, submit all of it again.
    shard=$((SLURM_ARRAY_TASK_ID - ${SLURM_ARRAY_TASK_MIN:?}))
    exec spate "$@" "${options[@]}" --shard "$shard/$SLURM_ARRAY_TASK_COUNT"
fi
exec mpirun --bind-to none spate-mpi "$@" "${options[@]}"
