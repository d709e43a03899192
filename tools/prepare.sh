# shellcheck shell=bash
# Sourced by the other scripts, from the checkout's root: installs what is missing, and builds.

# Whether a Debian package, or the same software from elsewhere, is installed.
is_installed() {
    local header
    case "$1" in
        g++) command -v "${CXX:-c++}" >/dev/null; return ;;
        ninja-build) command -v ninja >/dev/null || command -v make >/dev/null; return ;;
        dpkg-dev) command -v dpkg-shlibdeps >/dev/null; return ;;
        doctest-dev) header=doctest/doctest.h ;;
        libclang-rt-19-dev) compgen -G "/usr/lib/llvm-19/lib/clang/19/lib/*/*fuzzer*" >/dev/null; return ;;
        libcli11-dev) header=CLI/CLI.hpp ;;
        libfmt-dev) header=fmt/core.h ;;
        liblz4-dev) header=lz4.h ;;
        libspdlog-dev) header=spdlog/logger.h ;;
        libssl-dev) header=openssl/sha.h ;;
        libzstd-dev) header=zstd.h ;;
        nlohmann-json3-dev) header=nlohmann/json.hpp ;;
        openmpi-bin) command -v mpirun >/dev/null; return ;;
        python3-numpy) python3 -c 'import numpy' 2>/dev/null || [[ -d /usr/lib/python3/dist-packages/numpy ]]; return ;;
        zlib1g-dev) header=zlib.h ;;
        *) command -v "$1" >/dev/null; return ;;
    esac
    local prefixes prefix
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in /usr /usr/local "${prefixes[@]}"; do
        [[ -f "$prefix/include/$header" ]] && return
    done
    return 1
}

# Touches the network only if one of the named packages is missing.
install_missing() {
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    ((EUID == 0)) || as_root=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-apt-get}" >/dev/null; then
        echo "Gantry needs these packages, by their Debian names: ${missing[*]}" >&2
        echo "It cannot install them without apt-get and root. Install them, and run this again." >&2
        exit 3
    fi
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

python_modules=(nanobind numpy pip pytest scikit_build_core)

# Prints a Python that can build and test the package, or nothing. Debian has no nanobind.
python_for_package() {
    local python own=$PWD/build-python
    for python in "$(command -v python3)" "$own/bin/python"; do
        if "$python" -c "import $(IFS=,; echo "${python_modules[*]}")" 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    if command -v micromamba >/dev/null; then
        echo "Installing with micromamba, in $own: ${python_modules[*]} ${GANTRY_TEST_PACKAGES:-}" >&2
        # shellcheck disable=SC2086  # it is a list
        micromamba create -q -y -p "$own" -c conda-forge python=3.11 "${python_modules[@]//_/-}" \
            ${GANTRY_TEST_PACKAGES:-} >&2 && echo "$own/bin/python"
    fi
}

# configure PRESET FOLDER [OPTION...]. CMake says how to get the CUDA toolkit if there is none.
configure() {
    local generator=()
    install_missing g++ cmake ninja-build doctest-dev libcli11-dev libfmt-dev liblz4-dev \
        libspdlog-dev libssl-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
    if [[ ! -f "$2/CMakeCache.txt" ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake --preset "$1" "${generator[@]}" "${@:3}" >&2
}

# build PRESET FOLDER [TARGET]
build() {
    configure "$1" "$2"
    cmake --build --preset "$1" --target "${3:-all}" \
        --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}
