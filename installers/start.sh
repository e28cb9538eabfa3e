#!/bin/sh
# Debian and Ubuntu: installs Python and Qt's system libraries if they are missing, then hands over to bootstrap.py.
set -eu

packages="python3 python3-venv libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4
libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0"

if command -v apt-get >/dev/null; then
    installed=$(dpkg-query --show --showformat '${db:Status-Abbrev}${Package}\n' | sed -n 's/^ii //p')
    missing=""
    for package in $packages; do
        echo "$installed" | grep -qxF -e "$package" -e "${package}t64" || missing="$missing $package"
    done
    if [ -n "$missing" ]; then
        echo "Installing system packages:$missing" >&2
        sudo=$([ "$(id -u)" = 0 ] || echo sudo)
        $sudo apt-get update -qq >&2
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >&2
    fi
fi

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "GrainDesk needs Python 3.11 or later as python3. Debian 12 and Ubuntu 24.04 have it." >&2
    exit 1
fi
exec python3 "$(dirname "$0")/bootstrap.py" "$@"
