"""Working as a service's user: root opens nothing in a folder that a service can write."""

import grp
import os
import pwd
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import IO, TypeVar

from tandem.installation.services import Service

Result = TypeVar("Result")


def work_as(service: Service, work: Callable[..., Result], *arguments: object) -> Result:
    """Call `work` in a child process, which shares this one's open files."""
    with ProcessPoolExecutor(1, get_context("fork"), _become, (service,)) as child:
        return child.submit(work, *arguments).result()


def inherited(descriptor: int, mode: str) -> IO[bytes]:
    """In the child: a file that root has opened, from its start."""
    os.lseek(descriptor, 0, os.SEEK_SET)
    return os.fdopen(descriptor, mode, closefd=False)


def _become(service: Service) -> None:
    account = pwd.getpwnam(service.user)
    os.setgroups([grp.getgrnam("video").gr_gid] if service.kind == "camera" else [])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.umask(0o077)
    os.chdir("/")
    os.environ.update(HOME=account.pw_dir, XDG_CACHE_HOME=f"/var/cache/{service.user}")
