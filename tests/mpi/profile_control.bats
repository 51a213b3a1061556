#!/usr/bin/env bats
# Regions, energy, the switches, and MPI_T in both directions.
# shellcheck disable=SC2016,SC2154 # filters are jq's, and bats sets stderr
load ../helpers
load profile

# linked RANKS [NAME=VALUE...] SCENARIO...: the program that is linked with the profiler, by itself.
linked() {
    local ranks=$1 settings=()
    for _ in "$@"; do
        shift
        [[ $1 == *=* ]] || break
        settings+=("NETBENCH_PROFILE_$1")
    done
    rm -f p.jsonl
    launch "$ranks" NETBENCH_PROFILE_OUTPUT=p.jsonl "${settings[@]}" "$PROGRAMS/profile_linked" "$@"
}

@test "regions merge by name across disjoint sets and a rank with none" {
    run -0 --separate-stderr linked 3 regions
    shows '(records("region") | map(.name) | .[:2] == ["outer", "recursive"] and length == 4)
        and (region("recursive") | .calls == {max: 9, sum: 12} and .depth == 3 and .ranks == 2)
        and (region("only on 1") | .calls.sum == 1 and .depth == 2 and .inclusive.max_rank == 1)
        and region("only \"on\"\t0").exclusive.max_rank == 0'
    shows 'region("outer") as $outer | region("recursive").inclusive as $inner |
        $inner.sum >= 0.239 and $inner.sum <= $outer.inclusive.sum and ($inner.avg | near($inner.sum / 3; 1e-9))
        and (records("region") | map(.exclusive.sum) | add | near($outer.inclusive.sum; 1e-9))'
    contains "$stderr" "(2 of 4 regions shown)"
    lacks "$stderr" "warning"
}

@test "merging takes as many steps for 5,000 regions a rank as for one" {
    SHIMS=steps run -0 --separate-stderr linked 3 many-regions 1
    few=$output
    SHIMS=steps run -0 --separate-stderr linked 3 REPORT=none many-regions 5000
    [ "$output" = "$few" ]
    [[ $output == "steps "*" 1" ]]
    shows 'records("region") | length == 15000'
}

@test "mismatched region ends give one warning" {
    run -0 --separate-stderr linked 2 mismatched
    warns_once "$stderr" "region 'a' was ended while 'b' was open"
    shows '(records("region") | map([.name, .calls.sum, .depth])) == [["a", 10, 1], ["b", 10, 2]]
        and (.[0].warnings | length) == 1'
}

@test "threads have regions of their own, also during a report" {
    linked 2 region-threads
    shows 'region("work") | .calls == {max: 10000, sum: 20000} and .depth == 1'
}

@test "disabling discards, suspending keeps, and an interim report changes nothing" {
    run -0 --separate-stderr linked 2 control
    shows '(records("call") | map({(.name): [.calls, .bytes]}) | add) == {MPI_Barrier: [4, 0],
        MPI_Send_init: [0, 8], MPI_Recv_init: [0, 8], MPI_Startall: [2, 0], MPI_Waitall: [2, 0],
        MPI_Request_free: [4, 0]} and records("region") == []'
    contains "$stderr" "Interim MPI profile of profile_linked: 2 ranks"
}

@test "MPI_Pcontrol suspends, resumes and flushes, on one rank alone" {
    profiled 2 "$PROGRAMS/profile_host" pcontrol
    shows 'counted("MPI_Barrier") == [8, 0] and records("profile")[0].complete'
    holds p.jsonl.rank-1 '(records("call") | map(.calls)) == [3] and records("rank")[0].rank == 1
        and (records("profile") | map(.complete)) == [false]'
    profiled 2 --suspended "$PROGRAMS/profile_host" pcontrol
    shows 'counted("MPI_Barrier") == [6, 0]'
}

@test "a host's energy is shared among its ranks, across a wrap" {
    zone=sys/class/powercap/intel-rapl:0
    mkdir -p $zone
    echo package-0 >$zone/name
    echo 100000000 >$zone/max_energy_range_uj
    echo 10000000 >$zone/energy_uj
    run -0 --separate-stderr linked 2 COST=energy SYSTEM_ROOT=. energy $zone/energy_uj
    shows '(records("profile")[0] | .energy == 110 and .cost == "energy" and .energy_source == "powercap")
        and (region("outer") | .inclusive.sum == 110 and .inclusive.max == 55 and .exclusive.sum == 30)
        and region("inner").inclusive.sum == 80'
    contains "$stderr" "Energy: 110 J"
}

@test "where energy cannot be read there is one warning and no number" {
    run -0 --separate-stderr linked 2 COST=energy SYSTEM_ROOT=. energy unrelated
    warns_once "$stderr" "no energy is reported: there are no energy counters"
    shows 'records("profile")[0].energy == null and
        (region("outer") | .calls.sum == 2 and .inclusive.sum == null and .exclusive.max_rank == null)'
}

@test "the profiler's variables follow MPI_T's rules" {
    run -0 --separate-stderr profiled 2 "$PROGRAMS/profile_tool" rules
    contains "$output" "all rules hold"
}

@test "netbench --counters reads the profiler's variables" {
    profiled 2 "$NETBENCH" pingpong --sizes 64 --samples 6 --iterations 10 \
        --counters 'netbench_point_to_point_*' -o bench.jsonl
    holds bench.jsonl 'cases[0].counters | map({(.name): .sum}) | add |
        .netbench_point_to_point_calls >= 240 and .netbench_point_to_point_seconds > 0 and
        .netbench_point_to_point_bytes == 64 * .netbench_point_to_point_calls'
}

@test "the library's variables are in the profile, or a warning says that it has none" {
    OMPI_MCA_pml_monitoring_enable=1 run -0 --separate-stderr profiled 2 \
        --counters 'pml_monitoring_messages_*' --controls 'MPIR_CVAR_BCAST_MIN_PROCS,pml_monitoring_enable' \
        "$PROGRAMS/profile_messages" many-requests
    shows '.[0].controls | length == 1'
    if is_open_mpi; then
        shows 'named("counter"; "pml_monitoring_messages_count").change == 6000
            and named("counter"; "pml_monitoring_messages_size").change == 9000'
    else
        warns_once "$stderr" "no performance variable that matches"
    fi
}

# Not every-collective: Open MPI 5's monitoring takes a graph for a grid, and divides by zero.
@test "ranks with different settings and variables still agree" {
    OMPI_MCA_pml_monitoring_enable=1 run -0 --separate-stderr profiled 2 bash -c '
        if [ "${PMIX_RANK:-$PMI_RANK}" = 1 ]; then
            export NETBENCH_PROFILE_COUNTERS=pml_monitoring_messages_count NETBENCH_PROFILE_LATE_RANKS=1
        fi
        exec "$0" late-rank' "$PROGRAMS/profile_collectives"
    shows 'records("profile")[0].late_ranks and named("call"; "MPI_Allreduce").late.max > 0'
    ! is_open_mpi || shows 'records("counter") | map([.min_rank, .max_rank]) == [[1, 1]]'
}
