"""Backing up and restoring the edge that is installed on this machine."""

import os
import time
from pathlib import Path

from common.errors import TandemError
from common.files import replacing
from edge.backup import check_backup, restore_backup, write_backup
from tandem.installation import services
from tandem.installation.releases import set_up_site
from tandem.installation.services import EDGE, SITE, site_settings
from tandem.installation.users import inherited, work_as

SAFETY_COPIES = Path("/var/backups/tandem")


def back_up(file: Path) -> None:
    services.need_root()
    if file.exists() and not file.is_file():
        raise TandemError(f"cannot write {file}: give the name of a file")
    if file.resolve().is_relative_to(site_settings().data_folder):
        raise TandemError("a backup does not belong in the data folder, which a restore replaces")
    os.umask(0o077)  # it holds the site's keys
    with replacing(file) as draft, draft.open("wb") as stream:
        work_as(EDGE, _write, stream.fileno())
        os.fsync(stream.fileno())


def restore(file: Path, keep_copy: bool) -> None:
    services.need_root()
    with file.open("rb") as stream:
        configs = work_as(EDGE, _check, stream.fileno())
        try:
            services.systemctl("stop", services=SITE)
            if keep_copy:
                _keep_copy()
            if not work_as(EDGE, _restore, stream.fileno()):
                print(
                    "The replaced database could not be read, so privacy masks and count-only "
                    "mode are as they were at the backup. Check them on the dashboard."
                )
            set_up_site()
        except BaseException:
            services.systemctl("start", "--no-block", services=SITE)
            raise
    services.start(SITE, working=[EDGE])
    for service in SITE:
        # Not put in force: they may name another machine's database or files.
        if (theirs := configs.get(service.file.name)) and theirs != service.file.read_bytes():
            beside = service.file.with_suffix(".toml.from-backup")
            beside.touch(0o600)
            beside.write_bytes(theirs)
            print(f"The backup's {service.file.name} differs from this machine's: see {beside}")


def _keep_copy() -> None:
    SAFETY_COPIES.mkdir(0o700, parents=True, exist_ok=True)
    copy = SAFETY_COPIES / time.strftime("before-restore-%Y%m%d-%H%M%S.zip")
    try:
        back_up(copy)
    except (TandemError, OSError) as error:
        raise TandemError(
            f"nothing was restored, since the present data cannot be saved first ({error}); "
            "add --discard to go on without saving it"
        ) from None
    print(f"What was there is saved as {copy}")


def _write(descriptor: int) -> None:
    with inherited(descriptor, "wb") as stream:
        write_backup(site_settings(), stream, [service.file for service in SITE])


def _check(descriptor: int) -> dict[str, bytes]:
    return check_backup(site_settings(), inherited(descriptor, "rb"))


def _restore(descriptor: int) -> bool:
    return restore_backup(site_settings(), inherited(descriptor, "rb"))
