#!/usr/bin/env bats
# Profiled jobs that hang, abort or are ended by a signal.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../helpers
load profile

# start RANKS [OPTION...] SCENARIO: in the background, until every rank is ready.
start() {
    rm -rf p.* pid.*
    LIMIT=30 profiled "${@:1:$#-1}" "$PROGRAMS/profile_endings" "${@: -1}" >job.log 2>&1 3>&- &
    job=$!
    until [ "$(cat pid.* 2>/dev/null | wc -l)" = "$1" ]; do
        kill -0 $job
        sleep 0.01
    done
}

# end SIGNAL FILE...: signals the ranks of those files, and sets $ended to the job's exit status.
end() {
    cat "${@:2}" | xargs kill -"$1"
    ended=0
    wait $job || ended=$?
}

@test "a deadlock names each rank's call, peer and line, even if only one rank gets the signal" {
    start 4 --trace deadlock
    sleep 0.3
    end TERM pid.2
    holds p.jsonl.rank-1 '.[0] | .in_call == "MPI_Recv" and .in_call_peer == 0 and .in_call_site == $site' \
        --arg site "$(marked profile_endings recv)"
    run -0 --separate-stderr "$NETBENCH" show p.jsonl
    contains "$output" "ended by SIGTERM"
    contains "$output" "3 ranks in MPI_Allreduce at $(marked profile_endings allreduce)"
    contains "$output" "rank 1 in MPI_Recv from 0 at $(marked profile_endings recv), tag 7"
    lacks "$output" "Load balance"
    "$NETBENCH" show p.jsonl --format jsonl >merged.jsonl
    holds merged.jsonl '.[0].ranks == 4 and (records("call")[] | select(.name == "MPI_Barrier").calls) == 20'
    [ "$("$NETBENCH" show merged.jsonl)" = "$output" ]
    run -0 --separate-stderr "$NETBENCH" timeline p.jsonl
    [ "$(grep -c '"MPI_Barrier".*"site":"profile_endings.c:' <<<"$output")" = 20 ]
    run -1 "$NETBENCH" check p.jsonl --expect 'run < 1h'

    # A later job that ends well makes up for it.
    launch 2 "$NETBENCH" profile -o p.jsonl --report none "$PROGRAMS/profile_reach" paths
    run -0 "$NETBENCH" check p.jsonl --expect 'run < 1h'
}

@test "a rank that has reached MPI_Finalize says so" {
    start 2 straggler
    sleep 0.3
    end INT pid.*
    run -0 --separate-stderr "$NETBENCH" show p.jsonl
    contains "$output" "ended by SIGINT"
    contains "$output" "rank 0 in MPI_Finalize at "
    contains "$output" "rank 1 in MPI_Wait to 0 at $(marked profile_endings wait), tag 3"
}

@test "a deadlock in a loop of polls is timed from its start, and gets no verdict" {
    start 2 polling
    sleep 0.3
    end TERM pid.*
    holds p.jsonl.rank-1 'records("stopped")[0] | .polling and .from == 0 and .tag == 5 and .seconds > 0.2'
    run -0 --separate-stderr "$NETBENCH" show p.jsonl
    contains "$output" "rank 0 polling in MPI_Iprobe from 1 at $(marked profile_endings poll)"
    lacks "$output" "Load balance"
}

@test "MPI_Abort saves the other ranks too, and keeps its status" {
    run -9 profiled 2 "$PROGRAMS/profile_endings" aborts
    contains "$output" "netbench show"
    run -0 --separate-stderr "$NETBENCH" show p.jsonl
    contains "$output" "ended by MPI_Abort on rank 1"
    contains "$output" "rank 0 in MPI_Recv from any rank"
    contains "$output" "rank 1 in MPI_Abort at $(marked profile_endings abort)"
}

@test "the program's handler runs once, and decides how it ends" {
    # A shell keeps the rank's status, since the launcher may give that of a rank that it killed.
    start 2 sh -c '"$@"; echo $? >>statuses' - leaves
    end TERM pid.1
    grep -qx 42 statuses
    holds p.jsonl.rank-1 '.[0] | has("in_call")'
    start 2 --trace survives
    end TERM pid.*
    [ "$ended" = 0 ]
    shows 'records("profile")[0].complete'
    [ ! -e p.jsonl.rank-0 ]
    "$NETBENCH" timeline p.jsonl -o trace.json 2>warnings
    [ ! -s warnings ]
    shows 'counted("MPI_Allreduce")[0] == $logged' --argjson logged "$(grep -c '"MPI_Allreduce"' trace.json)"
}

@test "a signal at any moment neither hangs the program nor damages a file" {
    for _ in $(seq "${MOMENTS:-8}"); do
        start 2 --trace --trace-buffer 4K busy
        sleep "0.0$((RANDOM % 30))"
        end TERM pid.*
        [ "$ended" != 0 ]
        [ "$ended" != 124 ]
        run -0 --separate-stderr "$NETBENCH" show p.jsonl --waiting --format jsonl
        holds <(echo "$output") '(records("stopped") | map(.rank)) == [0, 1]'
        lacks "$stderr" "cut short"
    done
}

@test "a rank without the profiler gives a message, and the job ends" {
    run timeout -k 5 60 "${MPIRUN:-mpirun}" -np 1 "$PROGRAMS/profile_endings" deadlock : \
        -np 1 env ASAN_OPTIONS="$LAUNCHED_ASAN_OPTIONS" "$NETBENCH" profile "$PROGRAMS/profile_endings" deadlock </dev/null
    [ "$status" != 0 ]
    [ "$status" != 124 ]
    contains "$output" "every rank of the job must have the profiler"
}
