#!/usr/bin/env bats
# The model that show fits, on networks that SimGrid simulates, where the right one is known.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

# recovers KERNEL LATENCY RATE: out has that kernel's model, in one piece and within 1%.
recovers() {
    holds out 'records("fit") | map(select(.kernel == $kernel)) | length == 1 and every(
        (.latency | near($latency; 0.01)) and (.peak_rate | near($rate; 0.01))
        and (.half_rate_bytes | near($latency * $rate; 0.02)) and .switch_points == [])' \
        --arg kernel "$1" --argjson latency "$2" --argjson rate "$3"
}

@test "the model recovers the latency and peak rate of a fast link" {
    simulate -- pingpong -o run.jsonl
    "$NETBENCH" show run.jsonl --format jsonl >out
    recovers pingpong 1e-6 12.5e9
}

@test "and of a slow one, in one direction and in both" {
    simulate --bandwidth 125MBps --latency 25us -- pingpong pingping -o run.jsonl
    "$NETBENCH" show run.jsonl --format jsonl >out
    recovers pingpong 50e-6 125e6
    recovers pingping 50e-6 125e6
}
