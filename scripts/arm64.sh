# shellcheck shell=bash
# The cross build for Linux on arm64. Debian's packages for it are unpacked into a folder, and dpkg never hears of them.

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
# shellcheck source=scripts/debian_sources.sh
source scripts/debian_sources.sh

ARM64=${SOURCES%/*}/arm64
SYSROOT=$ARM64/sysroot

# foreign_apt ARCHITECTURE ARG... runs apt-get as on an empty machine of that kind.
foreign_apt() {
    local state=$ARM64/apt/$1
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    source_lines | sed 's/^deb-src/deb/' >"$state/sources.list"
    apt-get -qq -o APT::Architecture="$1" -o APT::Architectures="$1" -o Dir::State::Status=/dev/null \
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Dir::State="$state" \
        -o Dir::Cache="$state" -o APT::Sandbox::User=root -o Debug::NoLocking=true "${@:2}"
}

# unpack_packages ARCHITECTURE FOLDER PACKAGE... with all that they depend on, unless they are there.
unpack_packages() {
    local architecture=$1 folder=$2 archives=$ARM64/apt/$1/archives file
    shift 2
    ! grep -qsxF "$*" "$folder/unpacked" || return 0
    echo "Unpacking for $architecture: $*" >&2
    foreign_apt "$architecture" update
    rm -f "$archives"/*.deb
    foreign_apt "$architecture" install -y --download-only --no-install-recommends "$@" >/dev/null
    mkdir -p "$folder"/usr/{bin,lib}
    ln -sfn usr/bin "$folder/bin"
    ln -sfn usr/lib "$folder/lib"
    for file in "$archives"/*.deb; do
        dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink --no-same-owner -C "$folder"
    done
    echo "$*" >>"$folder/unpacked"
}

# The linker would follow these out of the sysroot.
make_links_relative() {
    local link
    find "$SYSROOT/usr/lib/aarch64-linux-gnu" -maxdepth 1 -lname '/*' | while read -r link; do
        ln -sfr "$SYSROOT$(readlink "$link")" "$link"
    done
}

build_for_arm64() {
    install_packages "${CROSS_ARM64_PACKAGES[@]}"
    unpack_packages arm64 "$SYSROOT" "${LIBRARY_PACKAGES[@]}"
    make_links_relative
    [ -e "$ARM64/sysroot.ini" ] || printf "[constants]\nsysroot = '%s'\n" "$SYSROOT" >"$ARM64/sysroot.ini"
    build_with_tests build-arm64 --cross-file "$ARM64/sysroot.ini" --cross-file scripts/arm64.ini --prefix / --libdir lib -Dwerror=true
}

# What scripts/in-arm64 needs. The emulator is unpacked too: to install it would register it for the whole machine.
prepare_for_emulator() {
    local name tools=$ARM64/tools
    install_packages "${BUILD_PACKAGES[@]}" "${EMULATOR_PACKAGES[@]}"
    unpack_packages "$(dpkg --print-architecture)" "$ARM64/qemu" qemu-user-static
    unpack_packages arm64 "$SYSROOT" "${LIBRARY_PACKAGES[@]}" "${ARM64_TEST_PACKAGES[@]}"
    build_for_arm64
    mkdir -p "$tools"
    for name in gcc g++ addr2line ar nm objcopy objdump strip; do
        ln -sf "/usr/bin/aarch64-linux-gnu-$name" "$tools/$name"
    done
    ln -sf /usr/bin/ld.lld "$tools/aarch64-linux-gnu-ld.lld"
    for name in clang clang++; do
        printf '#!/bin/sh\nexec %s --target=aarch64-linux-gnu "$@"\n' "$(dirname "$(realpath /usr/bin/clang)")/$name" >"$tools/$name"
        chmod +x "$tools/$name"
    done
    for name in bash cat dash echo env false jq ls lua5.4 mkfifo perl printenv rm cp sleep sqlite3 true yes; do
        cp -u "$SYSROOT/usr/bin/$name" "$tools"
    done
}
