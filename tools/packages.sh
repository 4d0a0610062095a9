# shellcheck shell=bash
# Sourced by the other scripts of tools/, and by .ci/run.

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: installs those of the Debian packages that are missing. Everything it says goes to standard error.
need() {
    if ! command -v apt-get >/dev/null; then
        echo "treering: this is not Debian, so install the equivalents of these yourself: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "treering: installing ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" </dev/null >/dev/null
} >&2

# want NAME PACKAGE FOLDER FILE: installs a conda-forge package in that folder, if micromamba is at hand and the folder
# lacks that file. It is for optional libraries of which Debian 12 has no package.
want() {
    [[ ! -e $3/$4 ]] && command -v micromamba >/dev/null || return 0
    echo "treering: installing $1 in $3"
    micromamba create --yes --quiet --no-deps --prefix "$3" --override-channels --channel conda-forge "$2" </dev/null ||
        echo "treering: going on without $1"
} >&2

# want_entt FOLDER: for the benchmarks.
want_entt() { want EnTT entt "$1" include/entt; }

# want_jolt FOLDER: for examples/jolt and the benchmarks. conda-forge's build dies on a processor without AVX2.
want_jolt() {
    if grep -qsw avx2 /proc/cpuinfo; then
        want Jolt jolt-physics=5.5 "$1" include/Jolt
    else
        echo "treering: going on without Jolt, which needs a processor with AVX2" >&2
    fi
}

# copy_xxhash FOLDER: the folder of the host's xxhash.h also holds the host's libc, which a cross compiler must not see.
copy_xxhash() {
    mkdir -p "$1" &&
        echo '#include <xxhash.h>' | cc -M -x c - | grep -o '[^ ]*/xxhash\.h' | xargs -I{} cp -p {} "$1" &&
        [[ -f $1/xxhash.h ]]
}

# unpack_coturn FOLDER: unless turnserver is on the path. Installing Debian's package would start a TURN server on
# this machine, so only its libraries are installed.
unpack_coturn() {
    ! command -v turnserver >/dev/null || return 0
    command -v apt-get >/dev/null || { echo "treering: install coturn, so that turnserver is on the path" && return 1; }
    local libraries
    apt-cache show coturn &>/dev/null || as_root apt-get -qq update || true
    mapfile -t libraries < <(apt-cache depends coturn | awk '$1 == "Depends:" && $2 ~ /^lib/ { print $2 }')
    need "${libraries[@]}" || return
    [[ -x $1/usr/bin/turnserver ]] ||
        (mkdir -p "$1" && cd "$1" && rm -f ./*.deb && apt-get -qq download coturn && dpkg-deb --extract ./*.deb .)
} >&2
