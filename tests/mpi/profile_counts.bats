#!/usr/bin/env bats
# The profiler's counts, on programs whose traffic is known.
# shellcheck disable=SC2016,SC2154 # filters are jq's, and bats sets stderr
load ../helpers
load profile

@test "messages count the bytes that arrived, however they are completed" {
    for ranks in 2 3; do
        profiled "$ranks" "$PROGRAMS/profile_messages" point-to-point
        shows 'counted("MPI_Send") == [12 * $p, 78 * $p] and counted("MPI_Irecv") == [13 * $p, 78 * $p]
            and counted("MPI_Send_init") == [$p, 300 * $p] and counted("MPI_Recv_init") == [$p, 300 * $p]
            and counted("MPI_Startall") == [3 * $p, 0] and counted("MPI_Issend") == [2 * $p, 70 * $p]
            and counted("MPI_Mrecv") == [$p, 30 * $p] and counted("MPI_Imrecv") == [$p, 40 * $p]
            and counted("MPI_Isend") == [$p, 80 * $p] and counted("MPI_Recv") == [$p, 80 * $p]
            and counted("MPI_Sendrecv") == [$p, 2000 * $p] and counted("MPI_Wait") == [4 * $p, 0]'
        shows '(bins("MPI_Irecv") | map([.ranks, .from, .to, .count / $p, .bytes / $p, .mean_size]))
            == [[$p, 1, 1, 1, 1, 1], [$p, 2, 3, 2, 5, 2.5], [$p, 4, 7, 4, 22, 5.5], [$p, 8, 15, 5, 50, 10]]
            and (bins("MPI_Recv_init") | map(.count)) == [3 * $p]'
        shows 'matrix == [range($p) | [., (. + 1) % $p, 19, 78 + 300 + 70 + 80 + 1000]]'
    done
}

@test "every collective counts each rank's own part once" {
    for ranks in 2 3; do
        profiled "$ranks" "$PROGRAMS/profile_collectives" every-collective
        shows '(12 * $p) as $blocks | (2 * $p * ($p + 1)) as $rising | . as $all | {
                Barrier: 0, Bcast: $blocks, Reduce: $blocks, Allreduce: $blocks, Scan: $blocks,
                Exscan: $blocks, Reduce_scatter: ($p * $rising), Reduce_scatter_block: ($p * $blocks),
                Gather: $blocks, Gatherv: $rising, Allgather: $blocks, Allgatherv: $rising,
                Scatter: $blocks, Scatterv: $rising, Alltoall: ($p * $blocks),
                Alltoallv: ($p * $rising), Alltoallw: ($p * $rising), Neighbor_allgather: $blocks,
                Neighbor_allgatherv: $blocks, Neighbor_alltoall: $blocks,
                Neighbor_alltoallv: $blocks, Neighbor_alltoallw: $blocks
            } | to_entries | every(. as $row | $all |
                counted("MPI_" + $row.key) == [$p, $row.value] and
                counted("MPI_I" + ($row.key | ascii_downcase)) == [$p, $row.value])'
        shows '(records("category") | map({(.name): (.calls / $p)}) | add) == {
                gather: 12, scatter: 4, reduce: 12, broadcast: 2, "all-to-all": 12, wait: 22,
                "point-to-point": 0, barrier: 2, "one-sided": 0, other: 2, io: 0}
            and (bins("MPI_Alltoall") | map([.ranks, .mean_size])) == [[$p, 12]] and matrix == []'
        shows '(records("profile")[0].mpi.avg * $p) as $all |
            [(records("category", "call") | map(.time.avg * $p)), (records("site") | map(.seconds)),
             (records("rank") | map(.mpi_seconds))] | every(add | near($all; 1e-6))'
        shows 'records("rank") | length == $p and every(.share > 0 and .share <= 1)'
    done
}

@test "ignored arguments are never touched" {
    for ranks in 2 3; do
        profiled "$ranks" "$PROGRAMS/profile_collectives" ignored-arguments
        shows '([counted("MPI_Allgather", "MPI_Gather", "MPI_Scatter")] | every(. == [$p, 12 * $p]))
            and ([counted("MPI_Allgatherv", "MPI_Gatherv", "MPI_Scatterv")] | every(.[1] == 2 * $p * ($p + 1)))
            and ([counted("MPI_Alltoall", "MPI_Alltoallv")] | every(.[1] == 12 * $p * $p))
            and ([counted("MPI_Send", "MPI_Recv", "MPI_Irecv")] | every(. == [$p, 0]))
            and bins("MPI_Send") == [] and matrix == []'
    done
}

@test "the matrix is in world ranks, and sizes go by communicator size" {
    profiled 3 "$PROGRAMS/profile_messages" reordered
    shows 'matrix == [[0, 0, 1, 7], [0, 1, 1, 30], [1, 1, 1, 7], [2, 1, 1, 10], [2, 2, 1, 7]]'
    profiled 3 "$PROGRAMS/profile_collectives" across-groups
    shows 'counted("MPI_Gather") == [3, 12] and counted("MPI_Alltoall") == [3, 48]
        and matrix == [[2, 1, 1, 12]] and (bins("MPI_Allreduce") | map([.ranks, .count])) == [[1, 1], [2, 2]]'
}

@test "one-sided calls count what they access" {
    profiled 3 "$PROGRAMS/profile_messages" one-sided
    shows 'counted("MPI_Put") == [6, 120] and counted("MPI_Get") == [3, 60]
        and counted("MPI_Accumulate") == [3, 36] and counted("MPI_Get_accumulate") == [3, 24]
        and counted("MPI_Fetch_and_op") == [3, 12] and named("category"; "one-sided").calls == 30
        and matrix == [[0, 1, 3, 56], [1, 2, 3, 56], [2, 0, 3, 56]]'
}

@test "large-count, partitioned and persistent collective calls are counted" {
    run -0 --separate-stderr profiled 2 "$PROGRAMS/profile_messages" newer-calls
    [[ $output == *persistent* ]] || skip "this MPI library has none of them"
    shows 'counted("MPI_Allreduce_init") == [2, 128] and counted("MPI_Psend_init") == [2, 256]
        and counted("MPI_Precv_init") == [2, 256] and counted("MPI_Start") == [12, 0]
        and counted("MPI_Isendrecv") == [2, 24]'
    [[ $output != *large* ]] || shows 'counted("MPI_Send_c") == [2, 88]
        and counted("MPI_Irecv_c") == [2, 88] and counted("MPI_Alltoallv_c") == [2, 32]'
}

@test "thousands of outstanding receives are each counted" {
    profiled 2 "$PROGRAMS/profile_messages" many-requests
    shows 'counted("MPI_Irecv") == [6000, 9000] and (bins("MPI_Irecv") | map(.count)) == [1500, 1500, 3000]'
}

@test "two threads of 1,000 messages make exactly 2,000" {
    profiled 2 "$PROGRAMS/profile_messages" threads
    shows 'counted("MPI_Send") == [4000, 14000] and counted("MPI_Irecv") == [4000, 14000]
        and matrix == [[0, 1, 2000, 7000], [1, 0, 2000, 7000]]'
}

@test "memory grows with neither calls nor threads that come and go" {
    ! ldd "$PROFILER" | grep -q libasan || skip "the sanitizer holds on to freed memory"
    run -0 --separate-stderr profiled 1 "$PROGRAMS/profile_messages" short-lived-threads
    shows 'counted("MPI_Iprobe") == [1010, 0] and counted("MPI_Wait") == [202000, 0]'
    [ "$output" -lt 1024 ]
}

@test "waiting for a late rank is told from transfer, at the line that waits" {
    SHIMS=steps run -0 --separate-stderr profiled 3 --late-ranks "$PROGRAMS/profile_collectives" late-rank
    shows 'named("category"; "reduce") | .time.min_rank == 2 and .late.min_rank == 2
        and .late.max > 0.1 and .late.max < .time.max'
    line=$(grep -n 'the slow call' "$ROOT/tests/mpi/programs/profile_collectives.c" | cut -d: -f1)
    contains "$stderr" "MPI_Allreduce in late_rank at profile_collectives.c:$line"
    contains "$stderr" "waiting"
    shows 'counted("MPI_Barrier") == [2, 0]'
    # The program's own two calls are all that its communicator carries.
    [[ $output == "steps "*" 2" ]]
}

@test "without addr2line a site is an object and an offset, and without an invariant TSC the clock is monotonic" {
    mkdir proc
    echo 'flags : fpu tsc constant_tsc' >proc/cpuinfo
    run -0 --separate-stderr profiled 2 --system-root . env PATH=/nowhere "$PROGRAMS/profile_collectives" late-rank
    contains "$stderr" "MPI_Allreduce at profile_collectives+0x"
    shows 'records("profile")[0] | .clock == "monotonic" and .seconds >= 0.4 and .seconds < 120'
}

@test "Fortran calls are counted once, through each binding" {
    compiler=${MPIFORT:-${MPICC:-mpicc}}
    compiler=${compiler/%mpicc/mpifort}
    "$compiler" --version || skip "there is no Fortran compiler"
    source=$ROOT/tests/mpi/programs/profile_fortran.F90
    "$compiler" -g -w -fallow-argument-mismatch "$source" -o header
    bindings=header
    # A module can be read only by the compiler version that wrote it.
    if echo 'use mpi_f08; end' | "$compiler" -fsyntax-only -ffree-form -x f95 -; then
        "$compiler" -g -DF08 "$source" -o f08
        "$compiler" -g -DMODULE -DREGIONS "$ROOT/src/profile/include/netbench.f90" "$source" \
            "$PROFILER" -Wl,-rpath,"$OUT" -o module
        bindings="header f08 module"
    fi
    for program in $bindings; do
        profiled 2 "./$program"
        shows '(records("call") | map({(.name): [.calls, .bytes]}) | add) == {MPI_Allreduce: [10, 120],
            MPI_Barrier: [14, 0], MPI_Irecv: [2, 16], MPI_Send: [2, 16], MPI_Wait: [2, 0],
            MPI_File_open: [2, 0], MPI_File_write_all: [2, 24], MPI_File_close: [2, 0]}'
        shows '(records("site") | map(select(.call == "MPI_Barrier") | [.line, .calls]) | sort)
            == [[$first, 10], [$first + 1, 4]]' \
            --argjson first "$(grep -n 'the first barrier' "$source" | cut -d: -f1)"
    done
    [ -e module ] || skip "only mpif.h was tried: this compiler cannot read the library's modules"
    shows 'region("solve").calls.sum == 2'
}
