#!/usr/bin/env bats
# Options of the launched commands that no other file reaches.
# shellcheck disable=SC2154 # bats sets stderr
load ../helpers
load profile

@test "--try-defective runs what a known defect would skip, but not what the library lacks" {
    simulate -- init bcast-persistent --sizes 8 --samples 1 -o out.jsonl
    simulate -- init bcast-persistent --sizes 8 --samples 1 -o out.jsonl --try-defective
    holds out.jsonl 'cases | map(.status) == ["skipped", "skipped", "ok", "skipped"]
        and (.[0].reason | test("known defect")) and (.[3].reason | test("needs MPI 4"))'
}

@test "profile --top cuts the report's rankings, and not the file" {
    run -0 --separate-stderr profiled 2 --top 2 "$PROGRAMS/profile_linked_trace" messages outer
    contains "$stderr" "(2 of 15 calls shown)"
    # Two each of calls, sizes and sites.
    [ "$(grep -c '^  .*%.* MPI_[A-Z]' <<<"$stderr")" -eq 6 ]
    shows 'records("call") | length == 15'
}
