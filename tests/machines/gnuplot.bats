#!/usr/bin/env bats
# The oldest and the newest gnuplot. `make test` has the machine's own.
load machines

# pictures_with NAME VERSION
pictures_with() {
    mkdir bin
    ln -s "$(provide "$1")/bin/gnuplot" bin/
    PATH=$PWD/bin:$PATH
    contains "$(gnuplot --version)" "gnuplot $2"
    "$BATS_ROOT/bin/bats" --print-output-on-failure "$ROOT/tests/cli/pictures.bats"
}

@test "the pictures on gnuplot 5.2" {
    pictures_with gnuplot52 5.2
}

@test "the pictures on gnuplot 6" {
    pictures_with gnuplot6 6.
}
