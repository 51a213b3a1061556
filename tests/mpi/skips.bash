# What each MPI library is expected to skip in a run of every kernel.
# shellcheck disable=SC2016 # jq's variables

# expected_skips LIBRARY RANKS DEVICE: a line for each reason, as "part of the reason: KERNEL...".
# It fails for a library that has no list.
expected_skips() {
    local forms=({allgather,alltoall}{,v} alltoallw)
    # What MPICH can spawn and connect depends on its transport.
    if [[ $1 == MPICH* ]]; then
        ldd "$NETBENCH" | grep -q libucp && [ "${MPIR_CVAR_CH4_NETMOD:-ucx}" = ucx ] || return
    fi
    case $1 in
    "MPICH Version: 4.0"*)
        echo "known defect:" {gather,allgather,scatter}-persistent
        echo "cannot do it: connect connect-pingpong publish lookup spawn spawn-pingpong"
        ;;
    "MPICH Version: 5."*)
        echo "cannot do it: connect connect-pingpong publish lookup"
        ;;
    "Open MPI v5."*)
        [ "$2" -eq 2 ] || echo "known defect: partitioned"
        [ -n "$3" ] || return 0
        echo "has no GPU: spawn-pingpong"
        echo "reductions of device memory:" i{reduce,allreduce,reduce-scatter{,-block},scan,exscan} \
            {reduce,allreduce,reduce-scatter{,-block},scan,exscan}-persistent
        echo "one-sided calls on device memory: $("$NETBENCH" list rma | cut -d ' ' -f 1 | xargs)"
        ;;
    SMPI*)
        echo "needs MPI 4: partitioned" "${forms[@]/%/-persistent}" \
            {barrier,bcast,{gather,scatter}{,v},reduce,allreduce,reduce-scatter{,-block},scan,exscan}-persistent
        echo "needs MPI_THREAD_MULTIPLE: thread-pingpong thread-msgrate"
        echo "known defect: init put-local get-local put-fan-out-local get-fan-in-local"
        echo "known defect:" "${forms[@]/#/neighbor-}" "${forms[@]/#/ineighbor-}"
        echo "known defect: connect connect-pingpong publish lookup spawn spawn-pingpong"
        ;;
    *) return 1 ;;
    esac
}

# skips_as_expected FILE: those kernels are skipped at every size, for those reasons, and no other
# case is. Call it last, since it skips the test if the library has no list.
skips_as_expected() {
    local library expected wrong
    library=$(jq -r '.mpi_library // empty' "$1")
    expected=$(expected_skips "$library" "$(jq 'select(.type == "run").ranks' "$1")" \
        "$(jq -r '.gpus[0].name // empty' "$1")") ||
        skip "the rest holds, but tests/mpi/skips.bash has no list for this build of $library"
    wrong=$(jq -r --arg expected "$expected" '
        ($expected | split("\n") | map(split(": ") | {(.[1] | split(" ")[]): .[0]}) | add) as $reasons
        | select(.type == "case") | $reasons[.kernel] as $reason
        | select(if $reason then .reason // "" | contains($reason) | not else .status == "skipped" end)
        | "\(.kernel) at \(.bytes) B: expected \($reason // "no skip"), got \(.reason // .status)"' "$1")
    [ -z "$wrong" ] || { echo "$wrong" && return 1; }
}
