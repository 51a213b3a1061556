# Shared by the tests of traces.

# timeline_holds FILE FILTER [JQ-ARGUMENT...]: the filter is true of those trace events. Times are
# whole nanoseconds, and an arrow has the states that its two ends lie in.
timeline_holds() {
    local file=$1 filter=$2
    shift 2
    jq --exit-status "$@" '
        def ns: . * 1000 | round;
        def every(condition): length > 0 and all(.[]; condition);
        def phase($ph): [.traceEvents[] | select(.ph == $ph)];
        def states: phase("X") | map(. + {start: (.ts | ns), stop: ((.ts | ns) + (.dur | ns))});
        def calls: states | map(select(.cat != "region" and .cat != "flush"));
        def named($name): states | map(select(.name == $name));
        def counts: calls | group_by(.name) | map({(.[0].name): length}) | add;
        def flights: phase("s") + phase("f") | group_by(.id) | map((.[1].ts | ns) - (.[0].ts | ns));
        def arrows: calls as $calls | phase("s") + phase("f") | group_by(.id) |
            map(map(.tid as $tid | (.ts | ns) as $at |
                first($calls[] | select(.tid == $tid and .start < $at and $at < .stop))) |
                {from: .[0], to: .[1]});
        def nested: states | group_by(.tid) | every(sort_by([.start, -.stop]) |
            reduce .[] as $state ({fine: true, open: []};
                .open |= map(select(.stop > $state.start)) |
                .fine = (.fine and all(.open[]; .stop >= $state.stop and .cat == "region")) |
                .open += [$state]) | .fine);
        def communicators: phase("i") | group_by(.args.communicator) | map({
            name: (map(.args.communicator_name) | unique),
            created: map(select(.name | startswith("create")).pid) | sort,
            freed: map(select(.name | startswith("free")).pid) | sort});
        def members: communicators | map(select(.created == .freed) | [.name[], .created]) | sort;
        '"$filter" "$file" >/dev/null && return
    printf 'not true of %s: %s\n' "$file" "$filter"
    head -c 6000 "$file"
    tail -n 1 "$file"
    return 1
}
