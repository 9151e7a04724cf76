#!/usr/bin/env bash
# Draws docs/speed.svg from the table of solvers in docs/performance.md, so that the figures stand in one place.
# Needs gnuplot.
set -euo pipefail
cd "$(dirname "$0")/../docs"

gnuplot <<'PLOT'
rows = "< sed -n '/^## Solvers/,/^## Hops/p' performance.md | grep -e '-[0-9]*. |' | tr -cd 'a-z0-9.|\\n-'"
set datafile separator "|"
set terminal svg size 760,440 font "sans,13" background "white"
set output "speed.svg"
set ylabel "time, as a fraction of QUDA's"
set yrange [0:1.2]
set xtics rotate by -40 nomirror
set rmargin 9
set grid ytics
set key top left horizontal
set style fill solid noborder
set boxwidth 0.7
# Columns: 2 is the case, 3 and 4 the seconds of qslash and its floor, 7 the speed-up.
plot rows using 0:(1 / $7):xtic(2) with boxes linecolor "#5b9bd5" title "qslash", \
     rows using 0:($4 / $3 / $7) with boxes linecolor "#1f3f66" title "floor", \
     1 linecolor "#c00000" linewidth 2 title "QUDA"
PLOT
