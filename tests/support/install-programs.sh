#!/bin/sh
# Installs, as root on Debian, whichever of the tests' programs are missing.
set -eu

missing=
for package in postgresql redis-server chromium firefox-esr fonts-wqy-microhei gettext wget; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
fi

# Debian has no S3 server, and its Compose is too old.
from_conda_forge() {
    if command -v "$1" >/dev/null || [ -x ".venv/$2/bin/$1" ]; then
        return
    elif command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$PWD/.venv/$2" -c conda-forge "$2"
    else
        echo "The team set-up's tests need $1 on the PATH, or micromamba to install it." >&2
    fi
}
from_conda_forge weed seaweedfs
from_conda_forge docker-compose docker-compose
