# Draws one panel. The script that loads this says what a row of CSV stands for, with x_of, y_of,
# low_of, high_of and detail_of, and what the axes measure, with x_is and y_is.

# Read the rows of the kernel into arrays, and sort them into curves.
rows = 0
do for [file = 2:|arguments| - 1] {
    stats arguments[file] using (rows = rows + passes, 0) nooutput
}
array X[rows + 1]; array Y[rows + 1]; array Low[rows + 1]; array High[rows + 1]
array Curve[rows + 1]; array Key[rows + 1]; array Name[rows + 1]; array Detail[rows + 1]
array Style[rows + 1]
points = 0
curves = 0
find(key) = curves == 0 ? 0 : int(sum [c = 1:curves] (Key[c] eq key ? c : 0))
start(key) = (curves = curves + 1, Key[curves] = key, Name[curves] = strcol("legend"), \
    Detail[curves] = generated ? "" : detail_of(0), \
    Style[curves] = generated ? int(number("style")) : curves, curves)
curve_for(key) = (found = find(key), found ? found : start(key))
key_of(row) = generated ? strcol("curve") : sprintf("%d ", file) . strcol("legend") . detail_of(row)
# A log axis has no zero, so the empty message stands one step left of one byte.
keep(x, y) = !(y > 0 && x >= 0) ? 0 : (points = points + 1, X[points] = x > 0 ? x : 0.5, \
    Y[points] = y, Low[points] = low_of(0) > 0 ? low_of(0) : y, \
    High[points] = high_of(0) > 0 ? high_of(0) : y, Curve[points] = curve_for(key_of(0)), 0)
do for [file = 2:|arguments| - 1] {
    do for [pass = 1:passes] {
        stats arguments[file] using \
            (generated ? (heading = strcol("heading"), keep(x_of(0), y_of(0))) : \
             strcol("kernel") eq kernel ? keep(x_of(0), y_of(0)) : 0) nooutput
    }
}
if (points == 0) { exit error "these files have no figures for the kernel " . kernel }

x_least = X[1]; x_most = X[1]
y_least = reference > 0 ? reference : Y[1]; y_most = y_least
do for [i = 1:points] {
    x_least = X[i] < x_least ? X[i] : x_least
    x_most = X[i] > x_most ? X[i] : x_most
    # One wild interval may run off the picture rather than flatten every curve.
    low = Low[i] > Y[i] / 2 ? Low[i] : Y[i] / 2
    high = High[i] < Y[i] * 2 ? High[i] : Y[i] * 2
    y_least = low < y_least ? low : y_least
    y_most = high > y_most ? high : y_most
}
lone = x_least == x_most

# One block of data a curve. A blank line lifts the pen where a repeat starts.
set print $curves
do for [c = 1:curves] {
    last = 0
    do for [i = 1:points] {
        if (Curve[i] == c) {
            if (X[i] < last) { print "" }
            last = X[i]
            print sprintf("%.15g,%.9g,%.9g,%.9g,%d", \
                lone ? X[i] * 2**((c - (curves + 1) / 2.0) / (curves + 1)) : X[i], \
                Y[i], Low[i], High[i], i)
        }
    }
    print ""
    print ""
}
unset print

x_text(x) = x_is eq "size" ? size_text(x) : x_is eq "ranks" ? sprintf("%.0f", x) : \
    sprintf("%.6g", 100 - 100.0 / x)
y_text(y) = y_is eq "time" ? time_text(y) : y_is eq "rate" ? rate_text(y) : \
    sprintf(y < 999 ? "%.3gx" : "%.0fx", y)
detailed = (sum [c = 1:curves] (Detail[c] ne Detail[1])) > 0
legend(c) = Name[c] . (detailed ? after_comma(Detail[c]) : "")
tip(i) = legend(Curve[i]) . ": " . y_text(Y[i]) . " at " . (x_is eq "share" ? "p" : "") . \
    x_text(X[i]) . (x_is eq "ranks" ? " ranks" : "") . \
    (Low[i] < High[i] ? " (" . y_text(Low[i]) . " to " . y_text(High[i]) . ")" : "")

# Ticks at round values, as many as there is room for.
set logscale xy
set xrange [x_least / (lone ? 1.9 : 1.25):x_most * (lone ? 1.9 : 1.25)]
set xtics nomirror out scale 0.6, 0.3 ()
set xtics (x_text(x_least) x_least / 16.)
octaves = log(1.0 * x_most / x_least) / log(2)
stride = octaves <= 6 ? 1 : octaves <= 12 ? 2 : octaves <= 34 ? 5 : 10
if (x_is eq "share") {
    do for [tick in "1 2 10 100 1000 10000 100000 1000000"] {
        set xtics add (x_text(tick + 0.0) tick + 0.0)
    }
} else {
    do for [power = 0:50] {
        if (power % stride == 0) { set xtics add (x_text(2.**power) 2.**power) } \
        else { set xtics add ("" 2.**power 1) }
    }
    if (octaves < 2 || (x_least < 1 && stride == 1)) {
        set xtics add (x_text(x_least) x_least, x_text(x_most) x_most)
    }
}

decades = log10(1.0 * y_most / y_least)
margin = decades < 0.25 ? (0.3 - decades) / 2 : decades * 0.06
# A ratio or a lone point can be anywhere, and long names reach far, so those leave room for the key.
longest = 1
do for [c = 1:curves] { longest = strlen(legend(c)) > longest ? strlen(legend(c)) : longest }
wide_key = detailed || longest > 24
key_share = 0.02 + 0.068 * (curves < 6 ? curves : 6)
headroom = y_is eq "ratio" || lone || wide_key || x_is ne "size" || decades < 1 ? \
    (decades + 2 * margin) * key_share / (1 - key_share) : 0
key_low = y_is eq "rate"
y_from = y_least / 10**(margin + (key_low ? headroom : 0))
y_to = y_most * 10**(margin + (key_low ? 0 : headroom) + (reference_name ne "" ? margin : 0))
set yrange [y_from:y_to]
decades = log10(y_to / y_from)
steps = decades > 2.6 ? "1" : decades > 1.1 ? "1 2 5" : decades > 0.55 ? "1 1.5 2 3 5 7" : \
    "1 1.2 1.5 2 2.5 3 4 5 6 7 8"
set ytics nomirror out scale 0.6, 0.3 ("" y_from / 16)
do for [power = floor(log10(y_from)):ceil(log10(y_to))] {
    do for [step in steps] {
        set ytics add (y_text(step * 10.**power) step * 10.**power)
    }
}

set title (exists("heading") ? heading : kernel . (detailed ? "" : after_comma(Detail[1])))
set border 3 linecolor rgb "#555555"
set key Left reverse samplen 2 spacing 1.15 noautotitle
# gnuplot only guesses how wide a key is, so a wide one starts from the left, in type that fits.
fitting = (width / across - 170) / 7.0 / longest
key_font = sprintf(",%.1f", font_size * (fitting > 0.5 ? fitting : 0.5))
if (fitting < 1 && device ne "text") { set key font key_font }
if (curves > 6 || device eq "text") { set key below } else {
    set key inside vertical top left
    if (key_low) { set key bottom }
    if (key_low && !wide_key) { set key right }
}
unset label
if (reference > 0) {
    set arrow from graph 0, first reference to graph 1, first reference nohead dashtype 2 \
        linecolor rgb "#555555" back
    set label reference_name at graph 0.02, first reference offset 0, 0.6 textcolor rgb "#555555"
}

unset datafile columnheaders
if (device eq "text") {
    unset ylabel
    set tics scale 0
    glyph(c) = "ox#*@%&="[(c - 1) % 8 + 1:(c - 1) % 8 + 1]
    plot for [c = 1:curves] $curves index c - 1 using 1:2 with points pointtype glyph(c) \
            title legend(c)
} else {
    set grid xtics ytics linetype 1 linewidth 0.6 linecolor rgb "#dddddd"
    set errorbars 2
    # netbench turns each label that starts with @tip@ into a value shown on hover.
    plot for [c = 1:curves] $curves index c - 1 using 1:3:4 with filledcurves \
            fillstyle transparent solid 0.2 noborder fillcolor rgb colour(Style[c]), \
         for [c = 1:(lone ? curves : 0)] $curves index c - 1 using 1:2:3:4 with yerrorbars \
            pointsize 0 linecolor rgb colour(Style[c]), \
         for [c = 1:curves] $curves index c - 1 using 1:2 with linespoints linewidth 1.8 \
            pointtype marker(Style[c]) pointsize (lone ? 1 : 0.55) \
            pointinterval (points > 40 * curves ? points / (25 * curves) : 1) \
            linecolor rgb colour(Style[c]) title legend(c), \
         for [c = 1:(hover ? curves : 0)] $curves index c - 1 using \
            1:2:("@tip@" . tip(int($5))) with labels
}
