#!/usr/bin/env bats
# Results are neither overwritten nor mixed.
# shellcheck disable=SC2154 # bats sets stderr
load ../helpers

RUN=$FIXTURES/run.jsonl
SCAN=$ROOT/results/examples/simulated-scan.jsonl

@test "no output replaces results, ours or another tool's, whatever their name" {
    "$NETBENCH" show "$RUN" --format csv >ours.csv
    sed '1s/[^,]*/"&"/g; s/,/;/g' ours.csv >saved.csv
    { echo "srun: job 7 queued" && cat "$RUN"; } >slurm.out
    for kept in "$RUN" "$FIXTURES"/{osu.txt,imb.txt,profile.jsonl} ours.csv saved.csv slurm.out \
        "$(echo "$FIXTURES"/ring.trace/*.0.log)"; do
        for command in "check $RUN --expect pingpong<1s --junit kept.xml" "plot $RUN -o kept.svg" \
            "report $RUN -o kept.html" "timeline $FIXTURES/ring.trace -o kept.json"; do
            cp "$kept" "${command##* }"
            # shellcheck disable=SC2086 # several words
            run -2 "$NETBENCH" $command
            contains "$output" "holds results, which would be lost"
            cmp "$kept" "${command##* }"
        done
    done
}

@test "every output replaces an earlier one" {
    for _ in 1 2; do
        "$NETBENCH" check "$RUN" --expect 'pingpong < 1s' --junit out.xml
        "$NETBENCH" report "$RUN" "$SCAN" -o out.html
        "$NETBENCH" timeline "$FIXTURES/ring.trace" -o out.json
        for kind in svg png pdf; do "$NETBENCH" plot "$RUN" -o out.$kind; done
    done
    [ "$(grep -c '<testsuites>' out.xml)" -eq 1 ]
}

@test "runs that two jobs wrote at once are refused, and a killed run before a whole one is not" {
    sed 's/fabric/other/; s/"hosts":\["a","b"\]/"hosts":["c","d"]/' "$RUN" >other
    paste -d '\n' "$RUN" other >mixed
    run -2 "$NETBENCH" show mixed
    contains "$output" "mixed in from the run that starts at line 1"
    { head -n 1 "$RUN" && head -n 2 other && sed -n '2s/"status"/"pair":["a","b"],&/p' "$RUN"; } >killed
    run -2 "$NETBENCH" show killed
    contains "$output" "killed:4: this record is mixed in"
    { head -n 3 "$RUN" && cat other; } >apart
    run -0 "$NETBENCH" show apart
}

@test "a CSV holds one kind of record, and says what it left out" {
    run -0 --separate-stderr "$NETBENCH" show "$SCAN" "$RUN" "$FIXTURES/profile.jsonl" --format csv
    [ "$output" = "$("$NETBENCH" show "$RUN" --format csv)" ]
    contains "$stderr" "simulated-scan.jsonl: a scan has other columns"
    contains "$stderr" "profile.jsonl: a profile has other columns"
    run -0 --separate-stderr "$NETBENCH" show "$FIXTURES/profile.jsonl" "$SCAN" "$SCAN" --format csv
    [ "$(awk -F , '{ print NF }' <<<"$output" | sort -u)" = 7 ]
    [ "$(grep -c host_a <<<"$output")" -eq 1 ]
}

@test "partial figures are drawn as such, give no verdict, and yield to a whole repeat" {
    jq -c 'select(.type != "end") | if .type == "case" then .partial = true | .time.median *= 3 else . end' \
        "$RUN" >dead.jsonl
    run -2 "$NETBENCH" compare dead.jsonl "$RUN"
    contains "$output" "no measured case in common"
    "$NETBENCH" plot dead.jsonl --kernel pingpong -o out.svg
    grep -q ', partial' out.svg
    cat dead.jsonl "$RUN" >both.jsonl
    "$NETBENCH" compare "$RUN" both.jsonl --format jsonl >out.jsonl
    holds out.jsonl 'records("comparison") | every(.ratio == 1 and .repeats == 1)'
}

@test "a run that waits beside its file is mentioned" {
    cp "$RUN" a.jsonl
    cp "$RUN" a.jsonl.waiting-abcdef
    run -0 --separate-stderr "$NETBENCH" show a.jsonl
    contains "$stderr" "a.jsonl.waiting-abcdef holds a run for this file"
}
