# shellcheck shell=bash
# What the scripts share. Sourcing it answers --help with the script's opening comment, and moves to
# the top of the checkout.
set -euo pipefail
if [[ ${1:-} == --help || ${1:-} == -h ]]; then
    sed -n '1d; /^# shellcheck/q; s/^# //p' "$0"
    exit
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs whichever of these Debian packages are missing. Elsewhere it only names them.
need_packages() {
    local package missing=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Make sure that you have the equals of: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed' ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_tools() {
    need_packages build-essential cmake pkg-config ffmpeg libavcodec-dev libavfilter-dev \
        libavformat-dev libswscale-dev libjansson-dev "$@"
}

# Fails if the distribution lacks what the build for Vulkan needs.
need_vulkan_tools() {
    local tools=(clang-19 glslang-tools libvulkan-dev python3)
    apt-get install --simulate "${tools[@]}" >/dev/null 2>&1 && need_packages "${tools[@]}" "$@"
}

# build FOLDER [CMAKE_OPTION...] builds $targets, or everything.
build() {
    local folder=$1
    shift
    cmake -S . -B "$folder" --log-level=WARNING "$@"
    # shellcheck disable=SC2086 # a list of words
    cmake --build "$folder" -j "$(nproc)" ${targets:+--target $targets} | { grep -v '^\[' || true; }
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
    ctest --test-dir "$@" -j "$(nproc)" --output-on-failure --no-tests=error
}
