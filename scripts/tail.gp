# The time that a share of single operations stay within, from the CSV of a run with --tail.
#
#   gnuplot -c scripts/tail.gp OUT FILE.csv...
#   gnuplot -e 'kernel="allreduce"' -c scripts/tail.gp OUT FILE.csv...
#
# OUT ends in .svg, .png or .pdf, or is - for the terminal. setup.gp lists the other settings.
home = exists("home") ? home : ARG0[1:strlen(ARG0) - strlen("tail.gp")]
array arguments[ARGC + 1]
do for [i = 1:ARGC] { arguments[i] = ARGV[i] }
load home . "setup.gp"

if (kernel eq "") { kernel = "pingpong" }
x_is = "share"
y_is = "time"
# A run's CSV has four percentiles on each row.
passes = 4
x_of(row) = word("2 10 100 1000", pass) + 0.0
y_of(row) = number(word("p50 p90 p99 p999", pass))
low_of(row) = NaN
high_of(row) = NaN
detail_of(row) = size_text(number("bytes")) . ", " . series_of(row)
set xlabel "Percentile"
set ylabel "Time of one operation"
load home . "curves.gp"
