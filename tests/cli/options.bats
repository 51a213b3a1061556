#!/usr/bin/env bats
# Options of the analysis commands that no other file reaches.
# shellcheck disable=SC2016 # jq's variables
load ../helpers
load ../timeline

@test "check --worst judges the slowest repeat, of a time and of a rate" {
    for factor in 1 4 2; do
        jq -c --argjson factor $factor 'if .time then .time |= map_values(. * $factor) else . end' \
            "$FIXTURES/run.jsonl"
    done >repeats.jsonl
    local limits=(--expect 'pingpong@8 < 3us' --expect 'bandwidth@4M > 3GB/s' --format jsonl)
    "$NETBENCH" check repeats.jsonl "${limits[@]}" >out
    holds out 'every(.passed) and (.[0].value | near(2e-6; 0.01)) and (.[1].value | near(5e9; 0.01))'
    run -1 "$NETBENCH" check repeats.jsonl "${limits[@]}" --worst
    echo "$output" >out
    holds out 'every(.passed == false) and (.[0].value | near(4e-6; 0.01))
        and (.[1].value | near(2.5e9; 0.01))'
}

@test "report --title heads and names the page, as text" {
    text_of() { xmllint --html --xpath "string(//$1)" out.html 2>/dev/null; }
    local title='Rack <b>7</b> & "spares"' file=$FIXTURES/released/congestion.jsonl
    "$NETBENCH" report "$file" -o out.html
    contains "$(text_of h1)" "Congestion of "
    "$NETBENCH" report "$file" --title "$title" -o out.html
    [ "$(text_of h1)" = "$title" ]
    [ "$(text_of title)" = "$title" ]
}

@test "timeline --jobs chooses jobs by age, whatever their order on the command line" {
    local newer=$FIXTURES/released/profile.trace older=$FIXTURES/ring.trace
    # shown HOSTS ARGUMENT...
    shown() {
        "$NETBENCH" timeline "$newer" "$older" "${@:2}" -o t.json
        timeline_holds t.json '[.traceEvents[] | select(.name == "process_name").args.host] == $hosts
            and (calls | length) == 25 * ($hosts | length)' --argjson hosts "$1"
    }
    shown '["a", "b"]' --jobs 1
    shown '["node", "node"]' --jobs 2
    shown '["b", "node"]' --jobs 1-2 --ranks 1
    run -2 "$NETBENCH" timeline "$newer" "$older" --jobs 3
    contains "$output" "choose none"
}
