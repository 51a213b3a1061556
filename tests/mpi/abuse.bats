#!/usr/bin/env bats
# Seeded abuse. ABUSE_LAUNCHES and ABUSE_SEED make a longer or a different run of it.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

# Sets $picked. Not a subshell, which would reseed RANDOM.
pick() {
    shift $((RANDOM % $#))
    picked=$1
}

random_arguments() {
    local count choices
    arguments=()
    for ((count = RANDOM % 4; count >= 0; count--)); do
        pick "${kernels[@]}" && arguments+=("$picked")
    done
    pick 0 1:16 3,77,4097 8,64K 1K:1M:x32 12345 && arguments+=(--sizes "$picked")
    pick --samples=1 --samples=7 --budget=100ms --budget=1ms && arguments+=("$picked")
    for choices in "--tail --iterations=3" "--sync=clock --sync=none" "--window=1 --window=7" \
        "--buffers=distinct --cold" "--misalign=1 --misalign=24" "--op=max --op=prod --op=band" \
        "--datatype=int --datatype=long" "--stride=16 --stride=48" --in-place \
        "--root=1 --root=rotate" "--dims=1 --dims=3" "--rma-sync=fence --rma-sync=pscw --rma-sync=lock" \
        "--rma-window=create --rma-window=dynamic" "--pair=1,0 --intra-node" --ranks=2:4 --raw \
        --memory=1M --test-calls=2 --partitions=3 --threads=3 "--format=csv --format=osu --wide"; do
        # shellcheck disable=SC2086 # one word a choice
        ((RANDOM % 4)) || { pick $choices && arguments+=("$picked"); }
    done
}

@test "random kernels, options and rank counts never hang, crash or fail validation" {
    mapfile -t kernels < <("$NETBENCH" list | cut -d ' ' -f 1)
    RANDOM=${ABUSE_SEED:-1}
    for ((launch = 0; launch < ${ABUSE_LAUNCHES:-12}; launch++)); do
        random_arguments
        pick 2 2 3 4 5
        rm -f out.jsonl
        run launch "$picked" "$NETBENCH" "${arguments[@]}" --depth 5 --timeout 30s -o out.jsonl
        # The one refusal that these choices can earn.
        [[ $status -ne 2 || ! $output =~ needs\ --misalign|cannot\ rotate ]] || continue
        [ "$status" -eq 0 ] || { echo "-np $picked ${arguments[*]}" && false; }
        holds out.jsonl 'last.type == "end" and (cases | every(.status == "skipped" or .time.median > 0))'
    done
}

@test "SIGTERM, SIGINT and SIGKILL at random moments leave a readable file" {
    RANDOM=${ABUSE_SEED:-1}
    for ((launch = 0; launch < (${ABUSE_LAUNCHES:-12} + 3) / 4; launch++)); do
        signals=(TERM INT KILL)
        rm -f out.jsonl
        # A rank is struck from within its own job, at some moment after the first kernel is saved.
        run ! launch 2 bash -c 'if [ "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}" = "$1" ]; then
                (until grep -qs case out.jsonl; do sleep 0.02; done; sleep "$2"; kill -s "$3" $$) &
            fi; exec "${@:4}"' - $((RANDOM % 2)) "0.$((RANDOM % 4))$((RANDOM % 10))" \
            "${signals[launch % 3]}" "$NETBENCH" barrier p2p collective --precision 0.01% -o out.jsonl
        [ "$status" -ne 124 ]
        run -0 "$NETBENCH" show out.jsonl
        contains "$output" barrier
        contains "$output" warning
    done
}

@test "jobs started in the same second get files of their own" {
    for label in same same same; do
        launch 2 "$NETBENCH" barrier --samples 1 --label "$label" >/dev/null 3>&- &
        started+=("$!")
    done
    for job in "${started[@]}"; do wait "$job"; done
    cat results/*.jsonl >all.jsonl
    holds all.jsonl 'map(.type[:1]) | add == "rcercerce"'
    [ "$(find results -name '*.csv' | wc -l)" -eq 3 ]
}

@test "a locale with decimal commas changes nothing" {
    localedef -i de_DE -f UTF-8 "$PWD/de_DE.UTF-8"
    german=(LOCPATH="$PWD" LC_ALL=de_DE.UTF-8)
    [ "$(env "${german[@]}" locale decimal_point)" = , ]
    launch 2 "${german[@]}" "$NETBENCH" pingpong --sizes 8,1.5K --precision 2.5% --budget 1.5s
    holds results/*.jsonl 'cases | map(.bytes) == [8, 1536]'
    env "${german[@]}" "$NETBENCH" show results/*.jsonl --format csv | cmp - results/*.csv
    env "${german[@]}" "$NETBENCH" plot results/*.jsonl -o german.svg
    "$NETBENCH" plot results/*.jsonl -o plain.svg
    cmp german.svg plain.svg
}

@test "a link cut in mid-run ends in the watchdog's message" {
    [ -n "${ABUSE_NETWORK:-}" ] || skip "set ABUSE_NETWORK=1, as root with iproute2 and nftables"
    run ! "$ROOT/scripts/testbed" --cut h2=2 --limit 60 "$NETBENCH" barrier pingpong bandwidth \
        --precision 0.01% --timeout 2s -o "$PWD/out.jsonl"
    contains "$output" "between h1 and h2"
    holds out.jsonl 'cases | first.status == "ok" and (last.reason | test("watchdog"))'
}

teardown() {
    [ -z "${cgroup:-}" ] || timeout 10 sh -c 'until rmdir "$0"; do sleep 0.1; done' "$cgroup"
}

@test "a cgroup's memory limit ends in skips" {
    [ -n "${ABUSE_CGROUP:-}" ] || skip "set ABUSE_CGROUP=1, as root with cgroup v1"
    mine=/sys/fs/cgroup/memory$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)/netbench-$$
    mkdir "$mine"
    cgroup=$mine
    echo 512M >"$cgroup/memory.limit_in_bytes"
    launch 4 sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup" "$NETBENCH" bandwidth \
        allreduce iscan alltoall put --sizes 4M:28M:+8M,1G --samples 1 --iterations 1 -o out.jsonl
    holds out.jsonl 'cases | group_by(.kernel)
        | length == 5 and every(first.status == "ok" and (last.reason | test("limit")))'
    grep -x 'oom_kill 0' "$cgroup/memory.oom_control"
}
