# Shared by the tests that run on the stand-in GPU.

# on_gpus RANKS [NAME=VALUE...] -- ARGUMENT...: netbench, on a host with four, into out.jsonl.
# With EXACT set, its clock is the stand-in's account of the work.
on_gpus() {
    local ranks=$1 settings=(STAND_IN_GPUS=4 "LD_LIBRARY_PATH=${LIBRARIES:+$LIBRARIES:}$BUILD/tests/gpu:${LD_LIBRARY_PATH:-}")
    shift
    while [ "$1" != -- ]; do
        settings+=("$1")
        shift
    done
    shift
    rm -f out.jsonl
    SHIMS="${SHIMS:-} ${EXACT:+gpu/clock}" launch "$ranks" "${settings[@]}" "$NETBENCH" "$@" -o out.jsonl
}

# shellcheck disable=SC2034 # for the test files
QUICK=(--samples 2 --iterations 2 --timeout 30s)
