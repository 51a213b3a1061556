#!/bin/bash
#SBATCH --job-name=netbench
#SBATCH --nodes=8
#SBATCH --exclusive
#SBATCH --time=00:30:00
#
# Accepts a cluster under Slurm: a scan, the curves, congestion, then limits and a report.
# Load the MPI module that netbench was built with. netbench itself is taken from NETBENCH, this
# directory or the path.
#
#   sbatch --nodes=64 scripts/jobs/accept.slurm 'link < 2us' 'link > 11GB/s'
#
# The job fails if any step does. Slow hosts are left in exclude.txt, for sbatch --exclude.
set -u
netbench=${NETBENCH:-$(PATH=$PWD:$PATH command -v netbench)}
: "${netbench:?is not in this directory or on the path: name it with NETBENCH}"
out=results/accept-$SLURM_JOB_ID
status=0
mkdir -p "$out" || exit

one_a_host() { srun --ntasks-per-node=1 --cpu-bind=cores --kill-on-bad-exit "$netbench" "$@"; }

one_a_host scan --budget 10m --format hosts -o "$out/run.jsonl" >"$out/exclude.txt" || status=1
"$netbench" show "$out/run.jsonl"
one_a_host --budget 5m -o "$out/run.jsonl" || status=1
if [ "$SLURM_JOB_NUM_NODES" -ge 4 ]; then
    one_a_host congestion --budget 2m -o "$out/run.jsonl" || status=1
fi
for limit; do
    "$netbench" check "$out/run.jsonl" --expect "$limit" || status=1
done
"$netbench" report "$out/run.jsonl" -o "$out/report.html" || status=1
exit $status
