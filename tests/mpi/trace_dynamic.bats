#!/usr/bin/env bats
# Spawned and connected jobs on one timeline. Not every library can make them, so all but the first
# test need DYNAMIC_PROCESSES=1.
# shellcheck disable=SC2016,SC2154 # jq filters; bats sets stderr
load ../helpers
load ../timeline
load profile

DYNAMIC=$PROGRAMS/profile_dynamic

needs_dynamic_processes() {
    [ "${DYNAMIC_PROCESSES:-}" = 1 ] || skip "DYNAMIC_PROCESSES=1 is not set"
}

# merged [PROFILE...]: with no warning, each call once, and every message an arrow.
merged() {
    run -0 "$NETBENCH" timeline "${@:-p.jsonl}" -o t.json
    [ -z "$output" ]
    cat ./*.jsonl >profiles
    seen 'nested and (flights | every(. >= 0)) and (arrows | length) == counts.MPI_Send and counts ==
        ($profiles | map(select(.type == "call")) | group_by(.name) |
            map({(.[0].name): (map(.calls) | add)}) | add)' --slurpfile profiles profiles
}

seen() {
    timeline_holds t.json "$@"
}

# Open MPI connects jobs only if one prte runs both. Not mpirun --dvm, which crashes in 5.0.8.
share_a_server() {
    local bin
    bin=$(dirname "$(command -v "${MPIRUN:-mpirun}")")
    timeout -k 5 120 "$bin/prte" --allow-run-as-root --report-uri uri >server.log 2>&1 3>&- &
    server=$!
    timeout 60 sh -c 'until grep -q "DVM ready" server.log; do sleep 0.05; done'
    printf '#!/bin/sh\nexec %q --allow-run-as-root --dvm-uri file:uri "$@"\n' "$bin/prun" >launcher
    chmod +x launcher
    MPIRUN=./launcher
}

teardown() {
    [ -z "${server:-}" ] || kill "$server"
}

@test "each of the 14 calls is a state, and a refusal looks the same as without the profiler" {
    for errors in return handler; do
        launch 1 "$DYNAMIC" refused $errors >plain.txt
        profiled 1 --trace "$DYNAMIC" refused $errors >traced.txt
        diff plain.txt traced.txt
    done
    "$NETBENCH" timeline p.jsonl --run 1 -o t.json
    seen '(calls | map(.name)) == ($lines | split("\n") | map(split(":")[0] // empty)) and
        (calls | length) == 14 and (calls | map(select(.args.failed)) | length) >= 10 and
        communicators == []' --rawfile lines plain.txt
}

@test "spawned jobs are on their parent's timeline" {
    needs_dynamic_processes
    profiled 2 --trace "$DYNAMIC" parent
    merged
    seen 'counts | .MPI_Comm_spawn == 2 and .MPI_Comm_spawn_multiple == 2 and
        .MPI_Comm_get_parent == 3 and .MPI_Comm_disconnect == 7 and .MPI_Comm_get_name == 7'
    seen 'members == [["everyone", [1, 2, 3]], ["one", [1, 2, 3]], ["two", [1, 2, 4, 5]]]'
    seen 'arrows | map([.from.pid, .to.pid, .from.args.bytes]) | sort ==
        [[1, 3, 10], [1, 4, 10], [2, 3, 11], [2, 4, 11], [3, 1, 20], [3, 2, 21], [4, 1, 20], [4, 2, 21]]'
}

@test "two sides publish, look up, connect and disconnect, with a command from the PATH" {
    needs_dynamic_processes
    PATH=$PROGRAMS:$PATH profiled 2 --trace profile_dynamic server
    merged
    seen 'counts | [.MPI_Open_port, .MPI_Publish_name, .MPI_Lookup_name, .MPI_Comm_accept,
        .MPI_Comm_connect, .MPI_Unpublish_name, .MPI_Close_port] == [1, 1, 1, 4, 2, 1, 1]'
    seen 'members == [[null, "MPI_COMM_PARENT", [1, 2, 3]], ["again", [1, 2, 3]], ["service", [1, 2, 3]]]'
}

@test "two ranks join over a socket" {
    needs_dynamic_processes
    profiled 2 --trace "$DYNAMIC" join
    merged
    seen 'counts.MPI_Comm_join == 2 and members == [["joined", [1, 2]]]'
}

@test "jobs with a launcher and a profile each share a timeline" {
    needs_dynamic_processes
    ! is_open_mpi || share_a_server
    launch 1 "$NETBENCH" profile --trace -o a.jsonl "$DYNAMIC" apart accept 3>&- &
    launch 1 "$NETBENCH" profile --trace -o b.jsonl "$DYNAMIC" apart connect
    wait $!
    merged a.jsonl b.jsonl
    seen 'members == [["apart", [1, 2]]]'
    run -0 "$NETBENCH" timeline a.jsonl -o t.json
    contains "$output" "give its profile too"
}
