# shellcheck shell=bash
# Sourced by the scripts that run Windows programs.

# start_wine FOLDER: starts Wine, with its files in that folder, and stops it when the script ends.
start_wine() {
    # Without the overrides, Wine would download Mono and Gecko, and add entries to the desktop's menus.
    export WINEPREFIX=$1 WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
    unset DISPLAY WAYLAND_DISPLAY
    mkdir -p "$WINEPREFIX"
    trap 'wineserver -k || true; wineserver -w' EXIT
    # The server stays for a while between programs, since it is slow to start. It must not hold anyone's pipe.
    { wineserver -p120 || true; wine wineboot; } </dev/null &>"$WINEPREFIX.log"
}
