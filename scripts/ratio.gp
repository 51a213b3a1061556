# Time over the baseline's time, against message size, from 'netbench compare --format csv'.
#
#   gnuplot -c scripts/ratio.gp OUT FILE.csv...
#   gnuplot -e 'kernel="bandwidth"' -c scripts/ratio.gp OUT FILE.csv...
#
# OUT ends in .svg, .png or .pdf, or is - for the terminal. setup.gp lists the other settings.
home = exists("home") ? home : ARG0[1:strlen(ARG0) - strlen("ratio.gp")]
array arguments[ARGC + 1]
do for [i = 1:ARGC] { arguments[i] = ARGV[i] }
load home . "setup.gp"

if (kernel eq "") { kernel = "pingpong" }
x_is = "size"
y_is = "ratio"
x_of(row) = number("bytes")
y_of(row) = number("ratio")
low_of(row) = number("low")
high_of(row) = number("high")
detail_of(row) = series_of(row)
reference = 1
set xlabel "Message size"
set ylabel "Time ratio (higher is slower)"
load home . "curves.gp"
