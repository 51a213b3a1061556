#!/usr/bin/env bats
# Every build still offers what release 0.1.0 did. It may offer more.
load ../helpers
load ../interface

# Every line on standard input is in the file "now".
kept() {
    cat >wanted
    [ -s wanted ]
    if grep -vxFf now wanted >lost; then
        echo "the release had these, and this build does not:" && cat lost && return 1
    fi
}

# promised_fields SOURCE...
promised_fields() {
    local IFS='|'
    promised record field | grep -E "^[a-z]+ ($*) "
}

@test "commands, options and choices" {
    list_commands >now
    promised command option choice | kept
}

@test "kernels, groups, and OSU's and IMB's names" {
    list_kernels >now
    promised alias | list_aliases >>now
    promised kernel group alias | kept
}

@test "the records and fields of runs and profiles" {
    list_run_fields >now
    list_profile_fields >>now
    promised_fields run profile >all
    # A host may have no port but its loopback, and a library no variable to count.
    grep -q 'run\.ports\[\]' now || sed -i '/run\.ports\[\]/d' all
    [[ $(head -n 1 profile.jsonl) == *"Open MPI"* ]] || sed -i '/ profile counter/d' all
    kept <all
}

@test "the records and fields of scans and congestion" {
    [ -x "$BUILD/smpi/netbench" ] || skip "there is no simulated build"
    list_network_fields >now
    promised_fields scan congestion | kept
}

@test "the records and fields of fits, comparisons, checks and predictions" {
    list_analysis_fields >now
    promised_fields show 'compare-[a-z]+' 'check-[a-z]+' predict | kept
}

@test "the profiler's variables and functions" {
    list_variables >now
    list_functions >>now
    promised variable function fortran | kept
}

@test "the profiler's symbols, for the calls that this MPI library has" {
    list_symbols >now
    ldd "$OUT/libnetbench-profile.so" | awk '$1 ~ /^libmpi/ { print $3 }' |
        xargs nm -D --defined-only | sed -n 's/.* P\(MPI_[A-Za-z_]*\).*/symbol \1/p' >offered
    grep -qx 'symbol MPI_Send' offered
    { promised symbol | grep -xFf offered && promised symbol | grep -v MPI_; } | kept
}
