#!/usr/bin/env bats
# What netbench makes of its launcher. tests/machines has the real Slurm and Open MPI.
# shellcheck disable=SC2016 # jq's variables, and those of each rank's shell
load ../helpers

# alone NAME=VALUE... COMMAND: one process that finds these variables, and no launcher.
alone() { timeout -k 5 60 env ASAN_OPTIONS="$LAUNCHED_ASAN_OPTIONS" "$@" </dev/null; }

@test "one rank is told how to start two, in its launcher's words" {
    run -2 launch 1 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=3 "$NETBENCH"
    contains "$output" "pingpong needs 2 ranks and this job has 1: start it with mpirun -np 2"
    run -2 alone FLUX_TASK_RANK=0 "$NETBENCH"
    contains "$output" "start it with flux run -n 2"
    run -2 alone PALS_RANKID=0 "$NETBENCH" scan
    contains "$output" "as with mpiexec -n 4 --hosts A,B,C,D --ppn 1,"
}

@test "ranks that srun started as jobs of their own are told of --mpi" {
    run -2 alone SLURM_STEP_NUM_TASKS=2 "$NETBENCH"
    contains "$output" "do not match: SLURM_STEP_NUM_TASKS is 2"
    contains "$output" "srun --mpi=pmi2"
    lacks "$output" mpirun
}

@test "a run records its launcher and each rank's CPUs, and warns of a variable that a rank lacks" {
    cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    run -0 launch 3 taskset -c "${cpus%%[-,]*}" bash -c \
        '[ "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}" = 2 ] || export FI_LOG_LEVEL=warn; exec "$@"' - \
        "$NETBENCH" null --samples 1 -o out.jsonl
    contains "$output" "FI_LOG_LEVEL is set for rank 0 but not for rank 2"
    holds out.jsonl '.[0] | .cpus == {($cpu): "0-2"} and (.launcher | test("^(hydra|open-mpi)$"))' \
        --arg cpu "${cpus%%[-,]*}"
}

@test "every task of an analysis command gives the answer, and one speaks for those that pass" {
    each='"$@" >/dev/null; echo "status $?"'
    run -0 launch 2 bash -c "$each" - "$NETBENCH" check "$FIXTURES/run.jsonl" --expect 'pingpong@8 < 1ns'
    [ "$(grep -c 'status 1' <<<"$output")" -eq 2 ]
    run -0 launch 2 "$NETBENCH" check "$FIXTURES/run.jsonl" --expect 'pingpong@8 < 1s'
    [ "$(grep -c '1 of 1 met' <<<"$output")" -eq 1 ]
    run -1 alone SLURM_PROCID=1 "$NETBENCH" check "$FIXTURES/run.jsonl" --expect 'pingpong@8 < 1ns'
    contains "$output" "0 of 1 met"
}

@test "a full standard output is an error" {
    for words in list --help --version "scan --help" "profile --help" "show --help"; do
        run -2 bash -c "\"\$0\" $words >/dev/full" "$NETBENCH"
        contains "$output" "No space left on device"
    done
}
