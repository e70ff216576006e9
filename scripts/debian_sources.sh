# shellcheck shell=bash
# Debian's source packages, from the machine's own apt sources. It needs no root, and leaves apt's state alone.

SOURCES=${XDG_CACHE_HOME:-$HOME/.cache}/limpet-build/sources

# The newest suite first, as in "bookworm-security" before "bookworm".
source_lines() {
    # shellcheck disable=SC2016 # the format is apt's
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        grep -E 'debian|ubuntu' | sort -u | sort -s -r -k3,3
}

# source_apt LINE ARG... runs apt-get with that line as its only source.
source_apt() {
    local state
    state=$SOURCES/apt/$(cksum <<<"$1" | tr -d ' ')
    mkdir -p "$state/lists/partial"
    echo "$1" >"$state/sources.list"
    apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state" -o APT::Sandbox::User=root "${@:2}"
}

# Unpacks the package into $SOURCES/NAME, unless it is there. A mirror may list a package that it lacks, so each source
# is tried by itself.
fetch_source() {
    local name=$1 draft line
    [ ! -d "$SOURCES/$name" ] || return 0
    mkdir -p "$SOURCES"
    draft=$(mktemp -d "$SOURCES/draft.XXXXXX")
    while read -r line; do
        if (cd "$draft" && source_apt "$line" update && source_apt "$line" source --only-source "$name") \
            </dev/null >>"$draft/log" 2>&1; then
            mv "$draft"/*/ "$SOURCES/$name"
            rm -r "$draft"
            return
        fi
    done < <(source_lines)
    [ ! -f "$draft/log" ] || cat "$draft/log" >&2
    rm -r "$draft"
    echo "The source package $name is in none of this machine's apt sources; 'apt-get update' may help" >&2
    return 1
}
