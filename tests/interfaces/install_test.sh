#!/usr/bin/env bash
# install_test.sh BUILD PREFIX LIBDIR: installs into a scratch folder, and builds hosts there as the manual says to.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/manual.sh
source "$source/tests/support/manual.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
meson install -C "$1" --no-rebuild --quiet --destdir "$scratch/root"
prefix=$scratch/root$2
libdir=$prefix/$3
cd "$scratch"

step() { echo "== $*"; }

# refused TEXT COMMAND...: the command must fail, and say this.
refused() {
    local text=$1
    shift
    if "$@" >refusal.txt 2>&1 || ! grep -F "$text" refusal.txt; then
        echo "$* did not fail with \"$text\":"
        cat refusal.txt
        return 1
    fi
}

step "the library exports the header's functions, and nothing else"
grep '^QSLASH_API' "$prefix/include/qslash.h" | grep -o 'qslash_[a-z_0-9]*(' | tr -d '(' | sort >declared.txt
nm -D --defined-only "$libdir/libqslash.so" | awk '{print $3}' | sort | diff declared.txt -
readelf -d "$libdir/libqslash.so" | grep 'SONAME.*libqslash\.so\.[0-9]'

step "the command"
"$prefix/bin/qslash" --version

step "pkg-config"
config() { PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --define-variable=prefix="$prefix" "$@" qslash; }
read -ra flags <<<"$(config --cflags --libs) -Wl,-rpath,$(config --variable=libdir)"
mpicc "$source/examples/solve.c" "${flags[@]}" -lm -o with-pkg-config
./with-pkg-config

step "CMake"
cp "$source/examples/solve.c" host.c
{
    printf '%s\n' 'cmake_minimum_required(VERSION 4.4)' 'project(host C)' 'link_libraries(m)' 'add_executable(host host.c)'
    blocks cmake "$source/docs/install.md"
} >CMakeLists.txt
cmake -S . -B with-cmake -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build with-cmake
with-cmake/host

step "Meson"
{
    printf '%s\n' "project('host', 'c')" "add_project_link_arguments('-lm', language: 'c')"
    blocks meson "$source/docs/install.md"
} >meson.build
sed -i "s|^prefix=.*|prefix=$prefix|" "$libdir/pkgconfig/qslash.pc" # it is not where it was meant to be
meson setup with-meson -Dpkg_config_path="$libdir/pkgconfig"
ninja -C with-meson
with-meson/host

step "Fortran"
module=$(config --variable=fortran_module)
mpifort -std=f2018 -Wall -Werror "$module" "$source/examples/solve.f90" "${flags[@]}" -o with-fortran
./with-fortran

step "the Fortran module has the header's functions, constants and structs"
# Both programs print the value of each constant, and the size of each struct.
grep -o 'qslash_[a-z_0-9]*' "$module" | sort -u | comm -13 - declared.txt | diff - /dev/null
mpicc -E -P -dD "$prefix/include/qslash.h" | grep -v '^#define QSLASH_\(H\|API\)\b' >header.txt
mapfile -t constants < <(grep -ow 'QSLASH_[A-Z_0-9]*' header.txt | sort -u)
mapfile -t structs < <(tr -d '\n' <header.txt | grep -o 'typedef struct {[^}]*} qslash_[a-z_]*' | awk '{print $NF}')
{
    echo '#include <qslash.h>'$'\n''#include <stdio.h>'$'\n''int main(void) {'
    printf 'printf("%%d\\n", (int)%s);\n' "${constants[@]}"
    printf 'printf("%%zu\\n", sizeof(%s));\n' "${structs[@]}"
    echo '}'
} >values.c
{
    echo 'use qslash'$'\n''implicit none'
    for name in "${structs[@]}"; do echo "type($name) :: a_$name"; done
    printf "print '(i0)', %s\n" "${constants[@]}"
    printf "print '(i0)', c_sizeof(a_%s)\n" "${structs[@]}"
    echo 'end'
} >values.f90
mpicc values.c "${flags[@]}" -o values-c
mpifort values.f90 -o values-fortran
./values-c >values.txt
./values-fortran | diff values.txt -

step "MILC's QUDA_HOME"
quda=$prefix/lib/qslash-milc
milc=(cc "$source/tests/interfaces/serial_milc.c" "-I$quda/include" "-L$quda/lib" "-Wl,-rpath,$quda/lib" -lquda -o milc)
refused "build MILC without WANT_FF_GPU" "${milc[@]}" -DUSE_FF_GPU
"${milc[@]}"
./milc
refused "qudaPolyakovLoopPhased: qslash has no Polyakov loop" ./milc polyakov
refused 'QSLASH_BACKEND is "tpu"' env QSLASH_BACKEND=tpu ./milc
# Nothing that is named like QUDA is where a compiler or the loader would look.
find "$prefix" -name '*quda*' -not -path "$quda/*" | diff - /dev/null
readelf -d milc | grep 'NEEDED.*libqslash-milc'
