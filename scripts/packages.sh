# shellcheck shell=bash
# What limpet needs, by Debian's and Ubuntu's names, and how the other scripts install it.

# shellcheck disable=SC2034 # the scripts that source this file use them
{
    LIBRARY_PACKAGES=(libc6-dev libcapstone-dev libdeflate-dev libdw-dev libelf-dev libiberty-dev libjson-c-dev
        liblz4-dev liblzma-dev libprotobuf-c-dev libstb-dev libxxhash-dev libzstd-dev)
    TOOL_PACKAGES=(meson ninja-build pkg-config protobuf-c-compiler)
    BUILD_PACKAGES=(gcc "${TOOL_PACKAGES[@]}" "${LIBRARY_PACKAGES[@]}")
    WORKLOAD_PACKAGES=(g++ heaptrack jq lua5.4 make perl python3 sqlite3 uftrace valgrind zstd)
    TEST_PACKAGES=("${WORKLOAD_PACKAGES[@]}" bats binutils bubblewrap busybox-static chromium chromium-driver clang
        cmake cmark-gfm dwz elfutils fish gdb gfortran git golang-go iproute2 libabsl-dev libboost-dev libc6-dbg
        libclang-rt-dev libcmocka-dev libdebuginfod1 libgc-dev libglib2.0-dev libgoogle-perftools-dev libgtest-dev
        libjemalloc-dev libmimalloc-dev libmimalloc2.0 libomp-dev libtbb-dev libtcmalloc-minimal4 libunwind-dev lld llvm
        man-db musl-tools nodejs protobuf-compiler python3-lz4 python3-pytest python3-pytest-xdist python3-selenium
        qt6-base-dev qtbase5-dev redis-tools runsc rustc strace util-linux xz-utils zsh)
    [ "$(uname -m)" != x86_64 ] || TEST_PACKAGES+=(libc6-i386)
    BENCH_PACKAGES=("${WORKLOAD_PACKAGES[@]}" binutils cmake gdb libc6-dbg linux-perf llvm llvm-14 python3.11-dbg)
    SOAK_PACKAGES=(curl default-jdk-headless desktop-file-utils libegl-dev libegl-mesa0 libgl-dev libgl1-mesa-dri
        libglib2.0-bin libopengl-dev libpython3.11-testsuite nginx qemu-user qtbase5-dev-tools qttools5-dev-tools
        redis-server)
    CROSS_PACKAGES=(cmake dpkg-dev gcc gcc-mingw-w64-x86-64-posix "${TOOL_PACKAGES[@]}")
    CROSS_ARM64_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross "${TOOL_PACKAGES[@]}")
    EMULATOR_PACKAGES=(clang g++-aarch64-linux-gnu iproute2 lld python3-lz4 python3-pytest python3-pytest-xdist util-linux)
    ARM64_TEST_PACKAGES=(bash coreutils dash jq libc6-dbg libcmocka-dev libgc-dev libjemalloc-dev libmimalloc2.0 libstdc++6
        libtcmalloc-minimal4 libunwind-dev lua5.4 perl-base sqlite3)
    WINE_PACKAGES=(clang g++-mingw-w64-x86-64-posix iproute2 lld python3-lz4 python3-pytest python3-pytest-xdist
        util-linux wine wine64)
    PACKAGING_PACKAGES=(build-essential debhelper git lintian xz-utils zip)
    LINT_PACKAGES=(clang clang-format clang-tidy flake8 git mypy shellcheck)
}

is_installed() {
    # shellcheck disable=SC2016 # the format is dpkg's
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the packages that are missing. Where it cannot, it names them and goes on.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs what Debian calls: $*" >&2
        return
    fi
    local missing=() package as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "These packages are missing; as root, run: apt-get install ${missing[*]}" >&2
            return
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_from_conda FOLDER PACKAGE... Without micromamba it does nothing, and the tests that need the package are skipped.
install_from_conda() {
    if [ -e "$1/conda-meta" ] || ! command -v micromamba >/dev/null; then
        return
    fi
    echo "Installing ${*:2}" >&2
    micromamba create -y -p "$PWD/$1" -c conda-forge "${@:2}" >/dev/null || echo "${*:2} could not be installed" >&2
}

# Tracy's own client, against which the tests' viewer and the drop-in are checked.
install_tracy_client() {
    install_from_conda build-tracy-client tracy-profiler-client=0.13.1
}

# The C libraries of RHEL 7 and RHEL 9, which are too old for the agent.
install_old_glibcs() {
    [ "$(uname -m)" = x86_64 ] || return 0
    local version
    for version in 2.17 2.34; do
        install_from_conda "build-glibc-$version" "sysroot_linux-64=$version"
    done
}

# Newer allocators than Debian's, and servers with jemalloc linked in. Redis brings a jemalloc that has free_sized.
install_allocators() {
    install_from_conda build-mimalloc mimalloc=3.4.1
    install_from_conda build-redis redis-server=8.8.0
    install_from_conda build-valkey valkey-server=9.1.0
}

# build FOLDER [MESON-OPTION...], from the top of the repository. It says nothing unless it fails.
build() {
    local folder=$1 log
    shift
    log=$({ [ -f "$folder/build.ninja" ] || meson setup "$folder" "$@"; } 2>&1 && ninja -C "$folder" -k 0 2>&1) && return
    grep -v '^\[[0-9]*/[0-9]*\]' <<<"$log" >&2
    return 1
}

# The same. A folder that was set up before cmocka was installed has no unit tests, and is set up again.
build_with_tests() {
    if [ -f "$1/build.ninja" ] && ! grep -q cmocka "$1/build.ninja"; then
        meson setup --reconfigure "$1" >/dev/null
    fi
    build "$@"
}

build_sanitized() {
    build_with_tests build-sanitized -Dwerror=true -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1
}

# run_pytest FOLDER [PYTEST-ARG...]. Debian's pytest belongs to Debian's Python, which may not be first on the PATH.
run_pytest() {
    local python=python3
    ! /usr/bin/python3 -c 'import pytest' 2>/dev/null || python=/usr/bin/python3
    LIMPET_BUILD=$1 "$python" -m pytest -n "$(nproc)" "${@:2}"
}

# install_from_npm FOLDER PACKAGE@VERSION... Each set of packages has a folder of its own.
install_from_npm() {
    [ "$(cat "$1/installed" 2>/dev/null)" != "${*:2}" ] || return 0
    command -v npm >/dev/null || install_packages npm
    npm install --silent --prefix "$1" --no-save --ignore-scripts --no-audit --no-fund "${@:2}"
    echo "${*:2}" >"$1/installed"
}

# All that the tests need, and the plain build.
prepare_for_tests() {
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    install_tracy_client
    install_old_glibcs
    install_allocators
    install_from_npm build-speedscope speedscope@1.25.0
    build_with_tests build -Dwerror=true
}
