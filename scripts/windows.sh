# shellcheck shell=bash
# The cross build for Windows. Debian has no mingw builds of the libraries, so they are made from its source packages.

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
# shellcheck source=scripts/debian_sources.sh
source scripts/debian_sources.sh

MINGW=x86_64-w64-mingw32
LIBRARIES=${SOURCES%/*}/windows
WINDOWS_LIBRARIES=(libzstd lz4 xxhash libdeflate protobuf-c libstb capstone libiberty json-c)

# archive NAME FLAGS FILE... makes the library, and the file by which pkg-config knows it.
archive() {
    local name=$1 flags=$2 objects
    objects=$(mktemp -d)
    printf '%s\n' "${@:3}" |
        xargs -P "$(nproc)" -I {} sh -c "$MINGW-gcc-posix -O2 -w $flags -c {} -o '$objects'/\$(basename {}).o"
    "$MINGW-ar" rcs "$LIBRARIES/lib/lib${name#lib}.a" "$objects"/*.o
    rm -r "$objects"
    # shellcheck disable=SC2016 # the variable is pkg-config's
    printf 'Name: %s\nDescription:\nVersion: %s\nLibs: -L${pcfiledir}/.. -l%s\nCflags: -I${pcfiledir}/../../include\n' \
        "$name" "$(sed -nE '1s/.*\(([0-9]+:)?([0-9.]+).*/\2/p' debian/changelog)" "${name#lib}" \
        >"$LIBRARIES/lib/pkgconfig/$name.pc"
}

make_libzstd() {
    cp lib/zstd*.h "$LIBRARIES/include"
    archive libzstd -DZSTD_DISABLE_ASM lib/{common,compress,decompress}/*.c
}

make_lz4() {
    cp lib/lz4.h "$LIBRARIES/include"
    archive liblz4 '' lib/lz4.c
}

make_xxhash() {
    cp xxhash.h "$LIBRARIES/include"
    archive libxxhash '' xxhash.c
}

make_libdeflate() {
    cp libdeflate.h "$LIBRARIES/include"
    archive libdeflate '-I. -DLIBDEFLATE_STATIC' lib/{deflate_compress,gzip_compress,crc32,utils}.c lib/x86/*.c
}

make_protobuf-c() {
    install -D -t "$LIBRARIES/include/protobuf-c" protobuf-c/protobuf-c.h
    archive libprotobuf-c '' protobuf-c/protobuf-c.c
}

make_libstb() {
    install -D -t "$LIBRARIES/include/stb" stb_dxt.h
}

make_capstone() {
    cp include/capstone/*.h "$LIBRARIES/include"
    archive capstone '-Iinclude -DCAPSTONE_HAS_X86 -DCAPSTONE_USE_SYS_DYN_MEM' ./*.c arch/X86/*.c
}

make_libiberty() {
    install -D -t "$LIBRARIES/include/libiberty" include/{demangle,libiberty,ansidecl}.h
    archive libiberty '-Iinclude -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H -DHAVE_DECL_BASENAME' \
        libiberty/{cp-demangle,rust-demangle,safe-ctype}.c
}

make_json-c() {
    local folder
    folder=$(mktemp -d)
    cmake -S . -B "$folder" -G Ninja -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$MINGW-gcc-posix" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$LIBRARIES" -DCMAKE_INSTALL_LIBDIR=lib \
        -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF -DBUILD_APPS=OFF -DDISABLE_WERROR=ON >/dev/null
    ninja -C "$folder" install >/dev/null
    rm -r "$folder"
}

build_for_windows() {
    local package
    install_packages "${CROSS_PACKAGES[@]}"
    mkdir -p "$LIBRARIES"/{include,lib/pkgconfig}
    for package in "${WINDOWS_LIBRARIES[@]}"; do
        [ ! -e "$LIBRARIES/$package.done" ] || continue
        echo "Building $package for Windows" >&2
        fetch_source "$package"
        (cd "$SOURCES/$package" && "make_$package")
        touch "$LIBRARIES/$package.done"
    done
    build build-windows --cross-file scripts/windows.ini --prefix / \
        --pkg-config-path "$LIBRARIES/lib/pkgconfig" -Dwerror=true
}

# limpet.exe, Wine, and Lua as a program that others have written.
prepare_for_wine() {
    install_packages "${BUILD_PACKAGES[@]}" "${WINE_PACKAGES[@]}"
    build_for_windows
    if [ ! -e "$LIBRARIES/lua.exe" ]; then
        fetch_source lua5.4
        (cd "$SOURCES/lua5.4/src" && find . -name '*.c' ! -name luac.c -print0 |
            xargs -0 "$MINGW-gcc-posix" -O2 -w -DLUA_USE_C89 -static -o "$LIBRARIES/lua.exe")
    fi
    cp -u "$LIBRARIES/lua.exe" build-windows
}
