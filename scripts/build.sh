# shellcheck shell=bash
# Installing and building, shared by run, check and .ci/run, which source this file.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's own g++ is for nvcc.
build_packages=(meson ninja-build g++ pkg-config libopenmpi-dev openmpi-bin libcli11-dev libfmt-dev nlohmann-json3-dev
    zlib1g-dev librandom123-dev libxxhash-dev libeigen3-dev libgtest-dev jq)
# shellcheck disable=SC2034 # check uses it
test_packages=(gfortran patch)

# install_missing PACKAGE...: on Debian and Ubuntu, installs those that are not there yet.
install_missing() {
    command -v apt-get >/dev/null || return 0
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing ${missing[*]}"
    "${apt[@]}" update || echo "Could not update the package lists; trying the old ones"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# build TARGET [MESON_OPTION...]: installs, configures and builds, as far as each is needed.
build() (
    local target=$1
    shift
    cd "$root" || exit
    # Under mpirun every rank comes here at once, and one build is enough.
    exec 9<meson.build
    flock 9 || true
    # The libraries may be there by other means, such as modules; Meson names any that is not.
    install_missing "${build_packages[@]}" || echo "Could not install every package; building with what is here"
    command -v nvcc >/dev/null || PATH=$PATH:/usr/local/cuda/bin
    if [[ ! -f build/build.ninja ]]; then
        meson setup build "$@" || exit
    elif (($# > 0)); then
        meson configure build "$@" || exit
    fi
    ninja -C build "$target"
)
