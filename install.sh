#!/usr/bin/env bash
# Installs, upgrades or removes Tandem. This script builds a release beside the one that runs;
# `tandem install`, in that release, then sets it up and changes over to it.
set -euo pipefail

USAGE="usage: sudo ./install.sh edge   [--gpu | --no-gpu] [--detector NAME|FILE] [--count-only]
                                [--port NUMBER]
       sudo ./install.sh camera [--join CODE] [--source ADDRESS] [--edge HOST]
       sudo ./install.sh worker [--join CODE] [--gpu | --no-gpu] [--detector NAME|FILE]
       sudo ./install.sh --uninstall [--purge]
Run it again to upgrade. docs/install.md has the rest."
SOURCE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
PREFIX=/opt/tandem
PYTHON=/usr/bin/python3

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

read_options() {
    role=${1-} purge=no options=() flavour=cpu
    [[ $(readlink $PREFIX/current) != *-gpu ]] || flavour=gpu
    [[ $role != --help ]] || { echo "$USAGE" && exit; }
    [[ $role =~ ^(edge|camera|worker|--uninstall)$ ]] || fail "name a role"$'\n'"$USAGE"
    shift
    while (($#)); do
        [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
        case $role:$1 in
        edge:--gpu | worker:--gpu) flavour=gpu ;;
        edge:--no-gpu | worker:--no-gpu) flavour=cpu ;;
        edge:--count-only) options+=("$1") ;;
        --uninstall:--purge) purge=yes ;;
        edge:--detector | edge:--detector-kind | worker:--detector | worker:--detector-kind | \
            edge:--port | camera:--join | camera:--edge | camera:--source | worker:--join | \
            worker:--edge)
            [[ ${2-} && $2 != --* ]] || fail "$1 needs a value"
            options+=("$1=$2")
            shift
            ;;
        *) fail "$role takes no $1"$'\n'"$USAGE" ;;
        esac
        shift
    done
}

check_system() {
    command -v apt-get >/dev/null || fail "Tandem needs Debian, Raspberry Pi OS or Ubuntu"
    # Not `uname`: 32-bit Raspberry Pi OS runs on a 64-bit kernel.
    local machine
    machine=$(dpkg --print-architecture)
    [[ $machine =~ ^(amd64|arm64)$ ]] ||
        fail "Tandem needs a 64-bit system (amd64 or arm64), and this one is $machine"
    [[ $flavour == cpu || $machine == amd64 ]] || fail "--gpu needs an amd64 PC, not $machine"
    [[ $($PYTHON --version 2>&1) =~ ^Python\ 3\.(11|12|13)\. ]] ||
        fail "Tandem needs $PYTHON to be 3.11, 3.12 or 3.13, as in Debian 12 and 13"
    [[ $role == edge || -d /etc/tandem/cameras || -d /etc/tandem/worker ||
        ${options[*]} == *--join=* ]] || fail "$role needs --join CODE, from the edge's dashboard"
}

install_packages() {
    local package missing=() needed=(ca-certificates python3-venv)
    [[ $role != edge ]] || needed+=(mosquitto)
    for package in "${needed[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=300 \
        --no-install-recommends "${missing[@]}" >/dev/null
    # The package starts a broker that nobody asked for. One that was there before is not touched.
    [[ ${missing[*]} != *mosquitto* ]] || systemctl disable --quiet --now mosquitto
}

# A release is named after all that goes into it, so the same sources are never built twice.
release_name() (
    cd "$SOURCE"
    packages=(*/__init__.py)
    digest=$(find "${packages[@]%/*}" systemd pyproject.toml uv.lock -type f ! -name '*.pyc' \
        -exec sha256sum {} + | LC_ALL=C sort | cat - <($PYTHON --version) | sha256sum)
    echo "${digest:0:12}-$flavour"
)

# Each release is a new environment, so the two onnxruntimes never meet in one.
build_release() (
    release=$1 tools=$1.tools wanted=(--no-dev --extra postgres)
    [[ $flavour == cpu ]] || wanted+=(--group gpu --no-emit-package onnxruntime)
    echo "Building $release from wheels"
    cd "$SOURCE"
    rm -rf "$release" "$tools"
    $PYTHON -m venv --without-pip "$release"
    $PYTHON -m venv "$tools"
    "$tools/bin/pip" install --quiet --no-cache-dir --only-binary :all: uv==0.14.0
    export UV_CACHE_DIR=$tools/cache UV_PYTHON=$release/bin/python PATH=$tools/bin:$PATH
    uv export --quiet --frozen --no-emit-project "${wanted[@]}" >"$release/requirements.txt"
    uv export --quiet --frozen --only-group build >"$tools/build.txt"
    uv pip sync --quiet --only-binary :all: --require-hashes "$release/requirements.txt"
    uv pip install --quiet --no-deps --build-constraints "$tools/build.txt" .
    rm -rf "$tools"
    cp -r --no-preserve=mode docs systemd "$release"
    # Proves that the wheels load here, and compiles them for services that may not write.
    "$release/bin/python" -I -c 'import av, dashboard.server, tandem.camera, tandem.edge'
    sync --file-system "$release"
    touch "$release/built"
)

# A first installation that fails, say for a loose cable, keeps its release for the next try.
drop_other_releases() {
    local kept
    kept=$(readlink $PREFIX/current) || kept=$1
    find $PREFIX/releases -mindepth 1 -maxdepth 1 ! -path "$kept" -exec rm -rf {} +
}

uninstall() {
    systemctl stop 'tandem-*'
    rm -rf /etc/systemd/system/multi-user.target.wants/tandem-* \
        /usr/local/lib/systemd/system/tandem-* /usr/local/bin/tandem $PREFIX
    systemctl daemon-reload
    if [[ $purge == no ]]; then
        echo "Tandem is removed. Its settings (/etc/tandem) and data (/var/lib/tandem*) are kept."
        return
    fi
    for user in tandem tandem-camera tandem-worker; do
        ! getent passwd $user >/dev/null || userdel $user
    done
    rm -rf /etc/tandem /etc/systemd/system/tandem-*.service.d /usr/local/share/tandem \
        /var/backups/tandem /var/{cache,lib}/tandem{,-camera,-worker}
    echo "Tandem is removed, with its settings and data."
}

main() {
    read_options "$@"
    ((EUID == 0)) || fail "run it as root, with sudo"
    [[ -d /run/systemd/system ]] || fail "Tandem needs systemd, which is not running here"
    [[ $role == --uninstall ]] || check_system
    umask 022
    exec 9>/run/tandem-install.lock
    flock --nonblock 9 || fail "another installation is under way"
    [[ $role != --uninstall ]] || { uninstall; exit; }

    install_packages
    mkdir -p $PREFIX/releases
    release=$PREFIX/releases/$(release_name)
    trap 'drop_other_releases "$release"' EXIT
    trap 'exit 1' HUP INT TERM # waits for the running command, which may be rolling back
    [[ -e $release/built ]] || build_release "$release"
    "$release/bin/tandem" install "$role" "${options[@]}"
}

[[ ${BASH_SOURCE[0]} != "$0" ]] || main "$@"
