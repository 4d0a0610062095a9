# shellcheck shell=bash
# Sourced by the other scripts of tools/, and by .ci/run.

# need PACKAGE...: installs those of the Debian packages that are missing. Everything it says goes to standard error.
need() {
    if ! command -v apt-get >/dev/null; then
        echo "treering: this is not Debian, so install the equivalents of these yourself: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "treering: installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" </dev/null >/dev/null
} >&2

# want_entt FOLDER: installs EnTT there for the benchmarks, if micromamba is at hand. Debian 12 has no package of it.
want_entt() {
    [[ ! -d $1/include/entt ]] && command -v micromamba >/dev/null || return 0
    echo "treering: installing EnTT in $1"
    micromamba create --yes --quiet --no-deps --prefix "$1" --override-channels --channel conda-forge entt </dev/null ||
        echo "treering: going on without EnTT"
} >&2
