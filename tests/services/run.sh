#!/bin/sh
# Runs a command in a private network where the names in ./hosts are loopback and nothing else
# can be reached. BOB never proxies a host written as loopback, so the servers need names.
set -eu
PATH=$PATH:/usr/sbin:/sbin

missing=
for need in tinyproxy:tinyproxy-bin gnome-keyring-daemon:gnome-keyring dbus-daemon:dbus \
    sshd:openssh-server ssh:openssh-client ip:iproute2 unshare:util-linux mount:mount \
    tmux:tmux searx-run:searx; do
    command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
done
if [ -n "$missing" ]; then
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "These tests need Linux and these packages (Debian's names):$missing" >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
fi

programs=${SERVICES_CACHE:-$HOME/.cache/bob-tui-services}
"$(dirname "$0")/install.sh" "$programs"
PATH=$programs/bin:$PATH

if ! unshare --map-root-user --mount --net true; then
    echo "These tests need user namespaces; allow them, or run the tests as root." >&2
    exit 1
fi
exec unshare --map-root-user --mount --net sh -ec \
    'ip link set lo up; mount --bind "$0" /etc/hosts; exec "$@"' "$(dirname "$0")/hosts" "$@"
