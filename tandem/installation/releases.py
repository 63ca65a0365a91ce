"""Changing over to a release, and back again if it does not work."""

import os
import shutil
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from common.errors import TandemError
from edge.store import dumps
from tandem.installation import services
from tandem.installation.services import (
    BROKER,
    CURRENT,
    EDGE,
    SETTINGS,
    WORKER,
    Service,
    call,
    site_settings,
    systemctl,
)
from tandem.installation.users import inherited, work_as
from tandem.supervised import WORKING

THIS = Path(sys.prefix)
COMMAND = Path("/usr/local/bin/tandem")
# Not /etc, which is left to the operator's own `systemctl edit`.
UNITS = Path("/usr/local/lib/systemd/system")


def change_over(configure: Callable[[], None], added: Collection[Service]) -> None:
    """Stop everything, `configure`, and start it and `added` again from this release.

    Whatever ran, or worked, before must do so again. If not, all is put back as it was.
    """
    previous = CURRENT.resolve() if CURRENT.exists() else None
    started = [service for service in services.installed() if service.started]
    running = [service for service in started if service.running]
    working = [service for service in running if service.state == WORKING]
    had_site = EDGE.file.exists()
    with TemporaryDirectory() as saved, TemporaryFile(dir="/var/tmp") as database:
        call("cp", "--archive", SETTINGS, saved)
        revision = None
        try:
            systemctl("stop", services=started)
            if had_site:
                revision = work_as(EDGE, _save_database, database.fileno())
            configure()
            _make_current(THIS)
            set_up_site()
            services.start({*running, *added}, {*working, *({EDGE} & {*added})})
            systemctl("start", "--no-block", services=started)
            systemctl("enable", services=added)
        except BaseException as error:  # a lost terminal too
            systemctl("stop", services=[each for each in services.installed() if each.started])
            shutil.rmtree(SETTINGS)
            call("cp", "--archive", Path(saved, SETTINGS.name), SETTINGS)
            _make_current(previous)
            if revision:
                work_as(EDGE, _put_database_back, database.fileno(), revision)
            systemctl("start", "--no-block", services=started)
            if previous and isinstance(error, TandemError):
                error.args = (f"{error}\nThe version and settings from before are back.",)
            raise


def set_up_site() -> None:
    if BROKER.file.exists():
        call(COMMAND, "site", "setup", BROKER.file, user=BROKER.user)


def _make_current(release: Path | None) -> None:
    UNITS.mkdir(parents=True, exist_ok=True)
    stale = {*UNITS.glob("tandem-*.service"), *UNITS.glob("tandem-*/*")}
    for name, file in (_units(release) if release else {}).items():
        (UNITS / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(file, UNITS / name)
        stale.discard(UNITS / name)
    for path in stale:
        path.unlink()
    os.sync()  # a power cut must leave the units and settings whole
    if release:
        _link(CURRENT, release)
        _link(COMMAND, CURRENT / "bin/tandem")
    else:
        CURRENT.unlink(missing_ok=True)
        COMMAND.unlink(missing_ok=True)
    call("systemctl", "daemon-reload")


def _units(release: Path) -> dict[Path, Path]:
    folder = release / "systemd"
    files = [*folder.glob("tandem-*.service"), *folder.glob("tandem-*/*")]
    units = {file.relative_to(folder): file for file in files}
    if release.name.endswith("-gpu"):
        for service in EDGE, WORKER:
            units[Path(f"{service.unit}.service.d/gpu.conf")] = folder / "gpu.conf"
    return units


def _link(path: Path, target: Path) -> None:
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.symlink_to(target)
    draft.replace(path)


def _save_database(descriptor: int) -> str | None:
    with inherited(descriptor, "wb") as stream:
        dumps.dump(site_settings(), stream)
    return dumps.revision(site_settings())


def _put_database_back(descriptor: int, revision: str) -> None:
    """Unless its tables are as before: then what it has recorded since is worth keeping."""
    if dumps.revision(site_settings()) != revision:
        with inherited(descriptor, "rb") as stream:
            dumps.load(site_settings(), stream)
