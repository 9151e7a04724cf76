#!/usr/bin/env bash
# Compiles the manual's C and its worked example, and checks that its table of options names every member of the structs.
# install_test.sh builds with its CMake and Meson.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/support/manual.sh
source tests/support/manual.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A block becomes a function, and may use these names without declaring them.
{
    echo '#include <qslash.h>
          #include <stdio.h>
          MPI_Comm comm;
          qslash_context_options context_options;
          qslash_context context;
          qslash_gauge gauge;
          qslash_action action;
          qslash_operator op;
          qslash_solver_options options;
          qslash_solver solver;
          qslash_result result, results[3];
          double *links, *b, *x, *y;
          int ranks[4], my_coordinates[4], my_device;
          void* stream;
          void make_source_on_gpu(double* source, void* cuda_stream);'
    awk '/^```$/ && inside { print "}"; inside = 0 }
         inside
         /^```c$/ { printf "void block_%d(void) {\n#line %d \"%s\"\n", NR, FNR + 1, FILENAME; inside = 1 }' README.md docs/*.md
} >"$scratch/blocks.c"
grep -q 'void block_' "$scratch/blocks.c"
mpicc -std=c99 -Wall -Werror -Iinclude -fsyntax-only "$scratch/blocks.c"

# The worked example is a patch. The two sources that it changes are compiled as one, which halves the time.
cp -r include lib "$scratch"
blocks diff docs/architecture.md | patch -d "$scratch" -p1 --fuzz=0 --quiet
read -ra fmt_flags <<<"$(pkg-config --cflags fmt)"
mpicxx -std=c++23 -Wall -Werror -DOMPI_SKIP_MPICXX -I"$scratch/include" -I"$scratch/lib" "${fmt_flags[@]}" -fsyntax-only \
    -include dirac/action.cpp "$scratch/lib/dirac/dirac.cpp"

# QDP++ is not packaged. So its block is held to the example that it quotes, which has run with the real one, and is
# compiled against a stand-in, in the oldest C++ that the header promises.
blocks cpp docs/qdpxx.md >"$scratch/quoted.txt"
if grep -vxFf <(sed 's/^ *//' examples/qdpxx.cpp) "$scratch/quoted.txt"; then
    echo "docs/qdpxx.md has those lines, and examples/qdpxx.cpp does not" && exit 1
fi
{
    echo '#include <qslash_qdp.hpp>
          void block(QDP::multi1d<QDP::LatticeColorMatrixD>& u, QDP::LatticeFermionD& psi, QDP::LatticeFermionD& chi) {'
    cat "$scratch/quoted.txt"
    echo '}'
} >"$scratch/block.cpp"
mpicxx -std=c++14 -Wall -Werror -DOMPI_SKIP_MPICXX -Iinclude -Iinterfaces/qdpxx -Itests/interfaces/qdp -fsyntax-only \
    "$scratch/block.cpp"

mpicc -E -P include/qslash.h | tr -d '\n' | grep -o '{[^{}]*} qslash_[a-z]*_options' |
    grep -o '[a-z_]*\(\[[^]]*\]\)*[;,]' | grep -o '^[a-z_]*' | grep -vx size >"$scratch/members.txt"
while read -r member; do
    grep -q "\`$member\`" docs/options.md || { echo "docs/options.md lacks $member" && exit 1; }
done <"$scratch/members.txt"
