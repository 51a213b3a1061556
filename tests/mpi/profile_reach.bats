#!/usr/bin/env bats
# Calls that are easily missed, call paths, and what keeps a trace small and right.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../helpers
load ../timeline
load profile

traced() {
    rm -rf p.trace
    profiled "$1" --report none --trace "${@:2:$#-2}" "$PROGRAMS/profile_reach" "${@: -1}"
}

@test "MPI-IO is a category with bytes, and a read counts what it got" {
    traced 2 files
    shows 'counted("MPI_File_write_at_all") == [2, 8000] and counted("MPI_File_iwrite_at") == [2, 80]
        and counted("MPI_File_read_at_all_begin") == [2, 800] and counted("MPI_File_read_at") == [2, 24]
        and named("call"; "MPI_Wait").time.max == 0
        and (named("category"; "io") | [.calls, .bytes]) == [18, 8904]
        and (records("call") | map(select(.category != "io").name) | sort) == ["MPI_Barrier", "MPI_Wait"]'
    "$NETBENCH" timeline p.jsonl -o trace.json
    timeline_holds trace.json 'calls | map(select(.cat == "io").args.bytes) | length == 18 and add == 8904'
}

@test "a depth tells a wrapper's callers apart, and a site has its spread" {
    profiled 2 --report none "$PROGRAMS/profile_reach" paths
    shows 'records("site") | length == 1 and (.[0] | .calls == 6 and (has("callers") | not)
        and (.time.min + .time.max) as $sum | (.seconds | near($sum; 1e-6)) and .time.min_rank + .time.max_rank == 1)'
    run -0 profiled 2 --depth 2 "$PROGRAMS/profile_reach" paths
    contains "$output" "in sum at $(marked profile_reach wrapper) < paths at $(marked profile_reach twice)"
    shows 'records("site") | map([.calls, "profile_reach.c:\(.callers[].line)"]) | sort == [[2, $once], [4, $twice]]' \
        --arg once "$(marked profile_reach once)" --arg twice "$(marked profile_reach twice)"
}

@test "a library is looked past, and an inlined wrapper counts as a frame" {
    printf '%s\n' '#include <mpi.h>' 'int meet(void) { return !MPI_Barrier(MPI_COMM_WORLD); }' >meet.c
    printf '%s\n' '#include <mpi.h>' 'int meet(void);' \
        'static inline void tell(int *n) { MPI_Bcast(n, 1, MPI_INT, 0, MPI_COMM_WORLD); }' \
        'int main(int n, char **words) { MPI_Init(&n, &words);' 'meet();' 'tell(&n);' 'tell(&n);' \
        'return MPI_Finalize(); }' >app.c
    "${MPICC:-mpicc}" -O2 -g -shared -fPIC meet.c -o libmeet.so
    "${MPICC:-mpicc}" -O2 -g app.c "$PWD/libmeet.so" -o app
    filter='records("site") | map([.call, .line, .callers[]?.line]) | sort'
    profiled 1 --report none --look-past other,meet ./app
    shows "$filter"' == [["MPI_Barrier", 5], ["MPI_Bcast", 3]]'
    run -0 profiled 1 --report none --depth 8 --look-past absent ./app
    warns_once "$output" "no call from a shared library with 'absent'"
    shows "$filter"' == [["MPI_Barrier", 2, 5], ["MPI_Bcast", 3, 6], ["MPI_Bcast", 3, 7]]'
}

@test "detaching a buffer is counted, and so is a call from a callback of MPI_Finalize" {
    profiled 2 --report none "$PROGRAMS/profile_reach" last-calls
    shows 'counted("MPI_Buffer_detach") == [2, 0] and counted("MPI_Allreduce") == [2, 8] and
        ((.[0].mpi_standard | tonumber) < 4.1 or
            counted("MPI_Buffer_flush")[0] + counted("MPI_Request_get_status_all")[0] == 4)'
}

@test "a cancelled send shifts no arrow, and a receive into a larger buffer has one" {
    for scenario in cancelled roomy-receive; do
        messages=$(traced 2 $scenario)
        [ "$messages" != 0 ] || continue
        run -0 "$NETBENCH" timeline p.jsonl -o trace.json
        [ -z "$output" ]
        timeline_holds trace.json 'arrows | length == $count and
            (map(select(.from.name == "MPI_Issend")) | length) == ([$count - 3, 0] | max)' --argjson count "$messages"
    done
}

@test "a run of polls in vain is one event" {
    traced 1 polls
    shows 'counted("MPI_Iprobe")[0] == 5000 and counted("MPI_Test")[0] == 5000 and records("rank")[0].spin_seconds > 0'
    "$NETBENCH" timeline p.jsonl -o trace.json
    timeline_holds trace.json 'calls | map(.args.polls // empty) | add == 10000 and length < 3'
}

@test "the time to find call paths is not taken for the program's work" {
    run -0 profiled 1 --depth 8 "$PROGRAMS/profile_reach" many-calls
    contains "$output" "There is no verdict, since finding call paths took"
    shows 'records("efficiency") == [] and records("rank")[0].path_seconds > 0'
    profiled 1 --depth 2 --report none "$PROGRAMS/profile_reach" polls
    shows 'records("site") | map(select(.calls == 5000 and (.callers | length) == 1)) | length == 2'
    shows 'records("rank")[0].spin_seconds > 0'
}

@test "a log stops at its limit, and the answer says that it rests on part of the run" {
    run -0 traced 1 --trace-limit 16K --trace-buffer 1K many-calls
    warns_once "$output" "reached the limit of 16 KiB"
    [ "$(cat p.trace/* | wc -c)" -le 16384 ]
    run -0 --separate-stderr "$NETBENCH" show p.jsonl --waiting --format jsonl
    contains "$stderr" "shows part of the waiting"
    holds <(echo "$output") 'records("efficiency") | map(.from_trace) == [false]'
}

@test "a trace with no calls is said to be empty" {
    traced 1 --trace-only io paths
    run -2 "$NETBENCH" timeline p.jsonl -o x.png
    contains "$output" "the trace is empty"
}
