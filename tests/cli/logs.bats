#!/usr/bin/env bats
# Other tools' logs, one at a time: what each figure is, and what a damaged log gives.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; jq's variables
load ../helpers

nb() { "$OUT/netbench-analyze" "$@"; }
LOGS=$FIXTURES/logs
NCCL_HEADER='# size count type redop root time algbw busbw #wrong time algbw busbw #wrong'

# gives FILTER: the cases of the log on standard input, which draws no warning, pass the filter.
gives() {
    nb show - --format jsonl >out 2>err
    [ ! -s err ] || { cat err && return 1; }
    holds out "cases | $1"
}

# unfinished WORDS: the log on standard input fails a limit that its figures meet, and says why.
unfinished() {
    mkdir -p logs
    cat >logs/bad.log
    osu 'MPI Broadcast Latency' '8 1.00' >logs/good.log
    run -1 --separate-stderr nb check logs --expect 'bcast < 1s'
    contains "$output" "logs/bad.log"
    contains "$stderr" "$1"
    run -1 nb compare logs/good.log logs --fail-slower 10%
}

# osu TITLE ROW...
osu() {
    printf '# OSU %s Test v7.5\n# Size  %s\n' "$1" "${HEADER:-Avg Latency(us)}"
    printf '%s\n' "${@:2}"
}

# nccl PROGRAM LINE...: two ranks, on the hosts a and b.
nccl() {
    printf '# Collective test starting: %s\n' "$1"
    printf '#  Rank %d Group 0 Pid 1 on %s device 0 [0x01] GPU\n' 0 a 1 b
    printf '%s\n' "${@:2}"
}

@test "a table ends where its rows do" {
    { osu 'MPI Latency' '8 2.00' '16 2.50' '' '32 nodes took 4.50 seconds' 'in 2026 3.5 times as many' &&
        cat "$LOGS/perftest.txt"; } | gives 'map(select(.kernel == "pingpong").bytes) == [8, 16] and length == 11'
    osu 'MPI Latency' '8 2.00' '16 2.50' 'Totals:' '2026 3.50' >log
    run -0 --separate-stderr nb check log --expect 'pingpong < 3us'
    contains "$stderr" "log:6: these numbers come after the table's end"
}

@test "a row that is lost, or comes twice, fails every gate" {
    osu 'MPI Latency' '8 2.00' 'srun: warning: x64 3.00' | unfinished "bad.log:4: a row that does not fit"
    osu 'MPI Latency' '8 2.00' '1,024 3.00' | unfinished "bad.log:4: a row is left out, since a number in it has a comma"
    osu 'MPI Latency' '8 2,00' | unfinished "use a decimal point"
    osu 'MPI Latency' '8 2.00' '16 1 234.50' | unfinished "bad.log:4: a row that does not fit"
    osu 'MPI Latency' '8 2.00' '8 2.10' '16 2.20' | unfinished "bad.log:4: a size comes twice"
    osu 'MPI Latency' $'8  1\xc2\xa0234.50' | gives '.[0].time.avg | near(1234.5e-6; 1e-9)'
}

@test "another tool's crash is an unfinished run, also once it is converted" {
    osu 'MPI Latency' '8 2.00' 'srun: error: a: task 0: Segmentation fault' | unfinished "bad.log:4: OSU died"
    nccl all_reduce_perf "$NCCL_HEADER" "b: Test NCCL failure common.cu:1" | unfinished "nccl-tests died on a, b"
    nccl all_reduce_perf "$NCCL_HEADER" | unfinished "stopped on a, b before its first row"
    head -n -3 "$LOGS/nccl.txt" | unfinished "stops at 8388608 of 16777216 bytes"
    jq '.error = "the server has terminated"' "$LOGS/iperf3.json" | unfinished "the server has terminated"
    head -c 600 "$LOGS/nccl.json" | unfinished "cut short"
    head -n -1 "$LOGS/imb.txt" | unfinished "before MPI_Finalize"
    nb show logs --format jsonl >converted
    run -1 nb check converted --expect 'bcast < 1s'
    # The next table of a log is no second try.
    { osu 'MPI Latency' '8 2.00' 'Caught signal 11' && osu 'MPI Latency' '8 2.00'; } | unfinished "OSU died"
}

@test "a failed validation is a failed case, however it was printed" {
    HEADER='Avg Latency(us) Validation' osu 'MPI Allreduce Latency' '4 7.00 Pass' '8 8.00 Fail[a:1] a message' |
        gives 'map(.status) == ["ok", "failed"]'
    fold -w80 "$FIXTURES/osu.txt" | gives '.[-1].status == "failed" and .[-2].status == "ok"'
    nccl all_reduce_perf '# size count type redop time algbw busbw error time algbw busbw error' \
        '8 2 float sum 9.00 0.00 0.00 0e+00 9.00 0.00 0.00 0e+00' '16 4 float sum 9.00 0.00 0.00 2e+00 9.00 0.00 0.00 0e+00' \
        '# Out of bounds values : 1 FAILED' | gives 'map(.status) == ["ok", "failed", "ok", "ok"]'
    echo ' 9: 1.049 MB 9 times --> 8.389 Gbps in 1.000 msecs 3 failures' | gives 'map(.status) == ["failed"]'
}

@test "the columns of nccl-tests come from its header" {
    local times='map(.time.avg * 1e6 | round) == [200, 250] and every(.status == "ok" and .bytes == 2000000)'
    nccl all_reduce_perf "${NCCL_HEADER//#wrong/#wrong i_min i_max i_p99 i_cv%} timestamp" \
        '2000000 500000 float sum -1 200.0 10.00 10.00 0 1.0 2.0 3.0 4.0 250.0 8.00 8.00 0 1.0 2.0 3.0 4.0 2026-01-02 03:04:05' |
        gives "$times"
    nccl all_reduce_perf "${NCCL_HEADER//time/cputime}" '2000000 500000 float sum -1 3.0 10.00 10.00 0 3.0 8.00 8.00 0' |
        gives "$times"
    nccl all_reduce_perf "$NCCL_HEADER" '2000000 500000 float sum -1b:7:7 [0] NCCL INFO one' 'a:7:9 [0] NCCL INFO two' \
        '  200.0 10.00 10.00 0a:7:7 [0] NCCL INFO three' '  250.0 8.00 8.00 0' | gives "$times"
}

@test "nccl-tests' collective, groups, device and bus rate" {
    nccl alltoallv_perf "$NCCL_HEADER" '64 8 float none -1 16.00 0.00 0.00 0 16.00 0.00 0.00 N/A' |
        gives 'every(.kernel == "alltoallv" and .bytes == 32 and (.bus_rate | near(2e6; 1e-9)) and .hosts == ["a", "b"]
            and .nodes == 2 and .source == "-" and .parameters.backend == "nccl" and .parameters.device == "cuda")'
    sed -E '/Rank  [13]/s/Group  0/Group  1/' "$LOGS/nccl.txt" | gives 'every(.ranks == 2 and .parameters.groups == "2")'
    sed '3a rccl-tests: Version develop' "$LOGS/nccl.txt" | gives 'every(.parameters.device == "rocm")'
    nb compare "$LOGS/nccl.txt" "$LOGS/nccl.json" --format jsonl >out
    holds out 'records("comparison") | length == 4 and every((.ratio | near(1; 1e-4)) and .ranks == 4 and .nodes == 2)'
}

@test "OSU's xccl tests and its last percentile, and NetPIPE with a workload" {
    { osu 'NCCL-CUDA Allreduce Latency' '8 50.00' && osu 'RCCL Latency' '8 9.00' && osu 'MPI-CUDA Allreduce Latency' '8 70.00'; } |
        gives 'map([.kernel, .parameters.backend, .parameters.device]) ==
            [["allreduce", "nccl", "cuda"], ["pingpong", "nccl", "rocm"], ["allreduce", null, "cuda"]]'
    HEADER='Avg Latency(us) P99.9 Tail Lat(us) P50 Tail Lat(us)' osu 'MPI Latency' '8 2.00 7.00 1.50' |
        gives '.[0].tail | .p999 == 7e-6 and .p50 == 1.5e-6 and .p99 == null'
    echo '2000000 80.000 75.000 85.000 200.00 2.50 GB/sec' | gives '.[0].time.avg | near(2e-4; 1e-9)'
}

@test "perftest's megabyte is 2^20 bytes, and its JSON may lack quotes" {
    gives '(.[5] | .kernel == "rdma-write-bandwidth" and .parameters.qps == "2" and (.rate.avg | near(8192 / 1.08086e-6; 1e-4)))
        and (.[6] | .kernel == "rdma-send-latency" and .time.median == 1.03e-6 and .tail.p999 == 5.03e-6)' <"$LOGS/perftest.txt"
    local read='length == 1 and .[0].kernel == "rdma-read-bandwidth" and (.[0].rate.avg | near(96.25e9 / 8; 1e-4))'
    gives "$read" <"$LOGS/perftest.json"
    tr -d '"' <"$LOGS/perftest.json" | gives "$read"
    jq -c '.results.BW_average = 11473.89' "$LOGS/perftest.json" | gives "$read"
    # A server and its client, in one log.
    sed p "$LOGS/perftest.txt" | gives 'length == 9'
    { echo '* Waiting for client to connect... *' && sed -n '/Send Latency/,/#bytes/{s/Send/RDMA_Read/;p}' "$LOGS/perftest.txt" &&
        cat "$LOGS/perftest.txt"; } | gives 'length == 9'
}

@test "iperf3's figure is the rate that arrived" {
    local tcp='length == 1 and (.[0] | .kernel == "tcp-bandwidth" and .rate.avg == 9.4e9 / 8 and .parameters.streams == "4"
        and .placement == "inter-node" and .hosts == ["192.0.2.1", "192.0.2.2"])'
    gives "$tcp" <"$LOGS/iperf3.json"
    jq -c '{event: "start", data: .start}, {event: "interval", data: {}}, {event: "end", data: .end}' "$LOGS/iperf3.json" | gives "$tcp"
    jq '.start.test_start.protocol = "UDP" | .end = {sum: {bits_per_second: 8e9, lost_percent: 25}}' "$LOGS/iperf3.json" |
        gives '.[0] | .kernel == "udp-bandwidth" and .rate.avg == 7.5e8'
}

@test "a system with both says what share of the wire's rate MPI reaches" {
    mkdir both
    cp "$LOGS"/{perftest,iperf3}.json both
    HEADER='Bandwidth (MB/s)' osu 'MPI Bandwidth' '1024 900.00' '65536 9023.44' >both/osu.log
    contains "$(nb show both)" "MPI reaches 75% of the wire's rate"
    contains "$(nb compare both/osu.log both)" "On both, MPI reaches 75% of the wire's rate"
    nb show both --format jsonl >out
    holds out 'records("wire") | every(.wire_kernel == "rdma-read-bandwidth" and (.share | near(0.75; 1e-4)))'
    nb check both --expect 'bandwidth@64K < 9.1GB/s' --worst
    lacks "$(nb show both/osu.log)" "wire"
}

@test "a file that cannot be read is named with its cause, and a dead link is passed over" {
    mkdir logs
    cp "$LOGS/osu.txt" logs
    gzip -c "$LOGS/osu.txt" >logs/old.gz
    ln -s gone logs/latest
    run -0 --separate-stderr nb show logs
    contains "$stderr" "logs/old.gz:1: this is packed with gzip"
    contains "$stderr" "logs/latest is a link to nothing"
    run -2 nb show logs/old.gz
    osu 'MPI Latency' '8 2,00' >commas
    run -2 nb show commas
    contains "$output" "use a decimal point"
}

@test "launchers' words of a crash, zeros and a glued first row leave a run unfinished" {
    for words in 'n1: rank 1 died from signal 9' 'n1: rank 1 exited with code 255' Killed \
        'PRTE has lost communication with a remote daemon.'; do
        osu 'MPI Latency' '8 2.00' "$words" | unfinished "OSU died"
    done
    osu 'MPI Latency' '8 2.00' 'n1: rank 1 exited with code 0' | gives 'length == 1'
    { osu 'MPI Latency' '8 2.00' && head -c 9 /dev/zero; } | unfinished "bytes of zero"
    echo "n1: Test CUDA failure common.cu:891" | unfinished "a job failed"
    HEADER='Avg Latency(us) Validation' osu 'MPI Allreduce Latency' 'Warming up4 5.00 Fail' '8 2.00 Pass' |
        unfinished "does not fit"
    awk 'NR == 5 { $2 = $3 = "-nan" } 1' "$LOGS/netpipe.txt" | unfinished "bad.log:5: a row"
}

@test "a padded prefix is one prefix, and numbers after a blank line are no row" {
    osu 'MPI Latency' '8 2.00' '16 3.00' | awk '{ printf "[%6.2f] %s\n", 96.5 + NR, $0 }' | gives 'length == 2'
    osu 'MPI Latency' '8 2.00' '16 3.00' '' '1024 12.5' >prose
    run -0 --separate-stderr nb show prose --format csv
    contains "$stderr" "prose:6: these numbers come after the table's end"
    [ "${#lines[@]}" = 3 ]
}

@test "an iperf3 client that received nothing has no rate" {
    jq '.start.connecting_to = {} | .end.sum_sent.bits_per_second = 9e9 | .end.sum_received.bits_per_second = 0' \
        "$LOGS/iperf3.json" >none.json
    run -1 nb check none.json --expect 'tcp-bandwidth > 1MB/s'
}

@test "logs that say that they were set up differently are kept apart" {
    mkdir nccl verbs
    for algo in Ring Tree; do
        printf '%s\n' '# Rank 0 Group 0 Pid 1 on a device 0' '# Rank 1 Group 0 Pid 1 on b device 0' \
            "a:1:1 [0] NCCL INFO NCCL_ALGO set by environment to $algo." "$NCCL_HEADER" \
            '8 2 float sum -1 9.00 0.00 0.00 0 9.00 0.00 0.00 0' >nccl/$algo
    done
    run -0 nb check nccl --expect 'allreduce NCCL_ALGO=Tree in-place=no < 1s'
    contains "$output" "runs that differ in NCCL_ALGO are kept apart"
    for kind in IB Ethernet; do
        sed "/#bytes/i\\ Link type : $kind" "$LOGS/perftest.txt" >verbs/$kind
    done
    contains "$(nb show verbs 2>&1)" "runs that differ in Link_type are kept apart"
}
