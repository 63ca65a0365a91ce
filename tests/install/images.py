"""What the trial's machines start from. It is fetched once, since they have no way out."""

import re
import shutil
import sys
from pathlib import Path

from common.folders import cache_folder
from models.networks import DETR
from tests.install.containers import run

REPOSITORY = Path(__file__).parents[2]
UV = REPOSITORY / ".tools/bin/uv"
TARGETS = [("x86_64", "3.11"), ("x86_64", "3.13"), ("aarch64", "3.13")]


def debian(release):
    """Debian with systemd. What install.sh asks of apt is downloaded, but not installed."""

    def build(root):
        include = "--include=systemd,systemd-sysv,dbus,python3,iproute2"
        run("debootstrap", "--variant=minbase", include, release, root)
        run("chroot", root, "apt-get", "update")
        packages = "ca-certificates", "mosquitto", "python3-venv"
        run("chroot", root, "apt-get", "install", "--download-only", "--yes", *packages)
        (root / "etc/machine-id").write_text("")

    return _cached(release, build)


def trixie_arm64():
    """Debian 13, which Raspberry Pi OS is made from. It is only unpacked, and never boots."""

    def build(root):
        options = "--foreign", "--arch=arm64", "--variant=minbase", "--include=python3-venv"
        run("debootstrap", *options, "trixie", root)
        for package in root.glob("var/cache/apt/archives/*.deb"):
            run("dpkg-deb", "--extract", package, root)
        # What the packages' own scripts would have made. pip does not start without the bundle.
        shutil.copy(root / "usr/share/base-passwd/passwd.master", root / "etc/passwd")
        authorities = map(Path.read_text, root.glob("usr/share/ca-certificates/*/*.crt"))
        (root / "etc/ssl/certs/ca-certificates.crt").write_text("".join(authorities))

    return _cached("trixie-arm64", build)


def wheels():
    """A folder with every wheel that install.sh can ask for, on each kind of machine."""
    folder = cache_folder("trial/wheels")
    export = UV, "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes"
    locked = run(*export, "--all-extras", "--group=gpu", "--group=build", cwd=REPOSITORY)
    locked += re.search(r"uv==[\d.]+", (REPOSITORY / "install.sh").read_text())[0]
    for machine, python in TARGETS:
        target = f"--python-version={python}", f"--python-platform={machine}-manylinux_2_36"
        pins = run(UV, "pip", "compile", "--no-deps", "--no-header", *target, "-", input=locked)
        fetched = folder / f"{machine}-{python}.txt"
        fetched.touch()
        if missing := {*re.findall(r"^\S+==\S+", pins, re.MULTILINE)} - {
            *fetched.read_text().split()
        }:
            tags = ["2014", *(f"_2_{minor}" for minor in range(17, 37))]
            run(
                *(UV.with_name("pip"), "download", "--no-deps", "--only-binary=:all:"),
                *(f"--platform=manylinux{tag}_{machine}" for tag in reversed(tags)),
                *(f"--python-version={python}", f"--dest={folder}", "--no-cache-dir"),
                *missing,
            )
            fetched.write_text(pins)
    return folder


def copy_weights(machine):
    """Put the default detector's weights where the edge's own download would leave them."""
    weights = DETR.weights.fetch()
    place = machine.root.joinpath("var/cache/tandem/huggingface/hub", *weights.parts[-4:])
    place.parent.mkdir(parents=True)
    shutil.copy(weights, place)
    machine("chown -R tandem: /var/cache/tandem")


def _cached(name, build):
    root = cache_folder("trial") / name
    if not root.exists():
        draft = root.with_suffix(".partial")
        run("rm", "-rf", "--one-file-system", draft)
        print(f"building {root}", file=sys.stderr)
        build(draft)
        for folder in "wheels", "etc/uv":
            (draft / folder).mkdir()
        (draft / "etc/pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")
        (draft / "etc/uv/uv.toml").write_text('no-index = true\nfind-links = ["/wheels"]\n')
        draft.rename(root)
    return root
