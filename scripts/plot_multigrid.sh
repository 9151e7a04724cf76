#!/usr/bin/env bash
# Draws docs/multigrid.svg from the table of masses in docs/performance.md, so that the figures stand in one place.
# Needs gnuplot.
set -euo pipefail
cd "$(dirname "$0")/../docs"

gnuplot <<'PLOT'
rows = "< sed -n '/^## Multigrid/,/^## /p' performance.md | grep '^| 0' | sed 's/([0-9]*)//g'"
set datafile separator "|"
set terminal svg size 760,440 font "sans,13" background "white"
set output "multigrid.svg"
set logscale xy
set xrange [0.004:0.2]
set xtics (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
set ytics (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20)
set xlabel "quark mass, in lattice units"
set ylabel "seconds for one source"
set grid
set style data linespoints
# Columns: 3 is the mass, and 4 to 6 are the seconds of each method.
plot rows using 3:4 linecolor "#c00000" linewidth 2 pointtype 5 title "CG", \
     rows using 3:5 linecolor "#5b9bd5" linewidth 2 pointtype 9 title "BiCGStab", \
     rows using 3:6 linecolor "#1f3f66" linewidth 2 pointtype 7 title "multigrid"
PLOT
