# Time against message size, one curve a system, from netbench's CSV.
#
#   gnuplot -c scripts/latency.gp OUT FILE.csv...
#   gnuplot -e 'kernel="allreduce"' -c scripts/latency.gp OUT FILE.csv...
#
# OUT ends in .svg, .png or .pdf, or is - for the terminal. setup.gp lists the other settings.
home = exists("home") ? home : ARG0[1:strlen(ARG0) - strlen("latency.gp")]
array arguments[ARGC + 1]
do for [i = 1:ARGC] { arguments[i] = ARGV[i] }
load home . "setup.gp"

if (kernel eq "") { kernel = "pingpong" }
x_is = "size"
y_is = "time"
x_of(row) = number("bytes")
y_of(row) = time_of(row)
low_of(row) = number("time_low")
high_of(row) = number("time_high")
detail_of(row) = series_of(row)
set xlabel "Message size"
set ylabel "Time"
load home . "curves.gp"
