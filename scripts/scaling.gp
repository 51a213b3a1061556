# Time against the number of ranks, one curve a system and size, from netbench's CSV.
#
#   gnuplot -c scripts/scaling.gp OUT FILE.csv...
#   gnuplot -e 'kernel="barrier"' -c scripts/scaling.gp OUT FILE.csv...
#
# OUT ends in .svg, .png or .pdf, or is - for the terminal. setup.gp lists the other settings.
home = exists("home") ? home : ARG0[1:strlen(ARG0) - strlen("scaling.gp")]
array arguments[ARGC + 1]
do for [i = 1:ARGC] { arguments[i] = ARGV[i] }
load home . "setup.gp"

if (kernel eq "") { kernel = "allreduce" }
x_is = "ranks"
y_is = "time"
x_of(row) = number("ranks")
y_of(row) = time_of(row)
low_of(row) = number("time_low")
high_of(row) = number("time_high")
detail_of(row) = size_text(number("bytes")) . after_comma(cell("parameters"))
set xlabel "Ranks"
set ylabel "Time"
load home . "curves.gp"
