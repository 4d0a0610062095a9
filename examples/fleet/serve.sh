#!/usr/bin/env bash
# Runs `treering serve` with these arguments, and passes its readiness and health on to systemd or Agones, whichever
# the environment names. See docs/fleets.md.
set -u

tell_systemd() {
    [[ -z ${NOTIFY_SOCKET-} ]] || systemd-notify "$1"
}

# The time limit keeps a slow sidecar from filling the log's pipe, which would hold up the server.
tell_agones() {
    [[ -n ${AGONES_SDK_HTTP_PORT-} ]] &&
        curl --disable --silent --fail --output /dev/null --ipv4 --noproxy localhost --max-time 0.4 \
            --header 'Content-Type: application/json' --data '{}' "http://localhost:$AGONES_SDK_HTTP_PORT/$1"
}

follow_log() {
    # It ends with the log, so that a drain is reported to its end.
    trap '' TERM INT HUP
    local line agones_knows=false
    while IFS= read -r line; do
        printf '%s\n' "$line" >&2
        case $line in
        *'"event":"ready"'*) tell_systemd READY=1 ;;
        *'"event":"status"'*)
            tell_systemd WATCHDOG=1
            # The sidecar may start after the server.
            $agones_knows || { tell_agones ready && agones_knows=true; }
            tell_agones health
            ;;
        esac
    done
    if $agones_knows; then tell_agones shutdown; fi
}

exec 3> >(follow_log)
follower=$!
"${TREERING:-treering}" serve --log-every 1 "$@" 2>&3 3>&- &
server=$!
exec 3>&-
trap 'kill -TERM "$server" 2>/dev/null' TERM HUP
trap 'kill -INT "$server" 2>/dev/null' INT

# A container or a unit ends with this script, so it outlives the server and the last line of the log.
# A signal ends a `wait` early.
for child in "$follower" "$server"; do
    while kill -0 "$child" 2>/dev/null; do wait "$child"; done
done
wait "$server"
