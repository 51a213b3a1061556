# Lists what a build offers its users, a line for each thing. tests/fixtures/released/interface.txt
# is what these functions printed for release 0.1.0.
# shellcheck disable=SC2016 # jq's variables

RELEASED=$FIXTURES/released

# promised KIND...: the release's lines that start with one of those words.
promised() {
    local IFS='|'
    grep -E "^($*) " "$RELEASED/interface.txt"
}

# "run" stands for netbench with no command.
list_commands() {
    local command words
    for command in run $("$NETBENCH" --help | awk '/^Commands/ { on = 1 } on && /^ +[a-z]/ { print $1 }'); do
        words=("$command")
        [ "$command" != run ] || words=()
        echo "command $command"
        "$NETBENCH" "${words[@]}" --help=words | awk -F '[=|]' -v command="$command" '{
            print "option", command, $1 (NF > 1 ? "=" : "")
            for (i = 2; i <= NF; i++) if ($i != "") print "choice", command, $1, $i }'
    done
}

# No command lists the aliases, so this takes "alias NAME KERNEL" lines and says what each name is
# now. Starting netbench takes 0.4 s with some libraries and list prints a kernel once, so the names
# go in batches that should each hold a kernel once.
list_aliases() {
    local names
    awk '{ n = ++seen[$3]; batch[n] = batch[n] " " $2 } END { for (i in batch) print batch[i] }' |
        while read -ra names; do
            "$NETBENCH" list "${names[@]}" | awk -v names="${names[*]}" '
                BEGIN { split(names, name, " ") } { print "alias", name[NR], $1 }'
        done
}

list_kernels() {
    local group
    "$NETBENCH" list | awk '{ print "kernel", $1, $2 }'
    for group in all $("$NETBENCH" list | awk '!seen[$2]++ { print $2 }'); do
        "$NETBENCH" list "$group" >/dev/null && echo "group $group"
    done
}

# fields SOURCE: the types and fields of the records on standard input. [] stands for any index.
fields() {
    jq -r --arg source "$1" '.type as $type | "record \($source) \($type)",
        (del(.type, .environment[]?, .controls[]?) | paths | select(last | type == "string")
            | map(if type == "string" then "." + . else "[]" end) | "field \($source) \($type)\(add)")' |
        LC_ALL=C sort -u
}

list_run_fields() {
    local quick=(--sizes 64 --samples 6 -o run.jsonl)
    {
        # Only the profiler has MPI_T variables under every library.
        launch 2 "$NETBENCH" profile --report none -o counted.jsonl "$NETBENCH" pingpong bandwidth \
            iallreduce neighbor-alltoall put bcast --raw --counters netbench_wait_calls \
            --controls '*BCAST_MIN_PROCS,btl_self_eager_limit' --iterations 1 --depth 1 \
            --window 2 --buffers distinct --misalign 8 --datatype int --op max --in-place --root 1 \
            --test-calls 1 --dims 1 --rma-sync fence --rma-window create --sync clock "${quick[@]}"
        launch 2 "$NETBENCH" pingpong match-depth thread-pingpong --tail --stride 16 --block 4 \
            --depth 1 --threads 1 "${quick[@]}"
        launch 2 "$NETBENCH" pingpong partitioned --cold --partitions 2 --memory 1K "${quick[@]}"
    } >&2
    fields run <run.jsonl
}

list_network_fields() {
    "$ROOT/scripts/benchmarks/scan-platform" 4 rate:2=0.5 >slow.xml
    {
        simulate --hosts 4 --platform slow.xml -- scan --per-rank --size 64K --samples 1 -o scan.jsonl ||
            [ $? = 1 ]
        FAULT=flip FAULT_CALL=MPI_Recv FAULTY=1 simulate -- scan --size 4K --samples 1 -o scan.jsonl ||
            [ $? = 1 ]
        simulate --hosts 4 -- congestion --samples 1 -o congestion.jsonl
        FAULT=flip FAULT_CALL=MPI_Allreduce FAULTY=1 simulate --hosts 4 -- congestion --hosts n0,n1 \
            --samples 1 -o congestion.jsonl || [ $? = 1 ]
    } >&2
    fields scan <scan.jsonl
    fields congestion <congestion.jsonl
}

list_profile_fields() {
    launch 2 OMPI_MCA_pml_monitoring_enable=1 "$NETBENCH" profile --late-ranks --report none \
        --counters pml_monitoring_messages_count -o profile.jsonl \
        "$BUILD/tests/profile_linked_trace" messages outer >&2
    fields profile <profile.jsonl
}

list_analysis_fields() {
    local suite=$RELEASED/suite.jsonl scan=$RELEASED/scan.jsonl profile=$RELEASED/profile.jsonl
    jq -c 'if .kernel == "pingpong" then .parameters = {cold: "yes"} else . end' "$suite" >cold.jsonl
    jq -c 'if .host_b == "n3" and .latency then .latency *= 2 else . end' "$scan" >slower.jsonl
    "$NETBENCH" show cold.jsonl --format jsonl | grep '"type":"fit"' | fields show
    "$NETBENCH" compare a="$suite" b="$suite" --format jsonl | fields compare-runs
    "$NETBENCH" compare a="$scan" b=slower.jsonl --format jsonl | fields compare-scans
    "$NETBENCH" compare a="$profile" b="$profile" --format jsonl | fields compare-profiles
    "$NETBENCH" check "$suite" --expect 'pingpong < 1s' --format jsonl | fields check-runs
    "$NETBENCH" check "$scan" --expect 'link > 11GB/s' --format jsonl | fields check-scans
    "$NETBENCH" predict "$profile" "$suite" --format jsonl | fields predict
}

# The command hands each option to the library in the variable that a user may also set.
list_variables() {
    local kinds=point-to-point,wait,barrier,broadcast,reduce,gather,scatter,all-to-all,one-sided
    ASAN_OPTIONS=$LAUNCHED_ASAN_OPTIONS "$NETBENCH" profile -o unused.jsonl --label x --cost energy \
        --late-ranks --suspended --counters x --controls x --report none --top 1 --cutoff 2% \
        --system-root . --trace --trace-only $kinds --trace-skip communicator,dynamic,other,region \
        --trace-buffer 4K env | sed -n 's/^\(NETBENCH_PROFILE_[A-Z_]*\)=.*/variable \1/p' | LC_ALL=C sort
}

list_functions() {
    sed -n 's/^[a-z].* netbench_.*;$/function &/p' "$ROOT/src/profile/include/netbench.h"
    grep '^ *public ::' "$ROOT/src/profile/include/netbench.f90" | grep -o 'netbench_[a-z_]*' |
        sed 's/^/fortran /'
}

list_symbols() {
    nm -D --defined-only "$OUT/libnetbench-profile.so" | awk '{ print "symbol", $3 }'
}
