#!/usr/bin/env bats
# A program is profiled here, and predicted for a simulated network, on which it then runs.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

@test "five patterns on 4 ranks are predicted within 3% of their simulated time" {
    local source=$ROOT/tests/mpi/programs/predict_patterns.c network=(--hosts 4 --bandwidth 125MBps --latency 20us)
    "${MPICC:-mpicc}" "$source" -o real
    smpicc "$source" -o simulated
    simulate "${network[@]}" -- pingpong bandwidth bibandwidth allreduce reduce alltoall allgather \
        --sizes 8,64K,128K -o system.jsonl >/dev/null
    for pattern in reply fan-in ring shift collectives; do
        launch 4 "$NETBENCH" profile --report none -o $pattern.jsonl ./real $pattern
        truth=$(timeout 60 "$ROOT/scripts/simulate" "${network[@]}" ./simulated $pattern)
        "$NETBENCH" predict $pattern.jsonl system.jsonl --format jsonl >out
        holds out 'every((.communication_seconds | near($truth; 0.03)) and .commands == []
            and .unpriced_call_share == 0)' --argjson truth "$truth"
    done
}
