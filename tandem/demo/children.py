"""The demo's daemons, as child processes that cannot outlive it."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from common.errors import TandemError

GRACE_S = 3

# Leads the children's process group, and reads a pipe that only the demo holds. However the demo
# ends, even by SIGKILL, the pipe closes and the group is stopped.
_GUARD = f"trap '' TERM HUP; read _; kill -TERM 0; sleep {GRACE_S}; kill -KILL 0"

# Five processes share the cores: thread pools that spin while idle would slow the detector.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Children:
    """Their settings are written in `folder`, since a command line is open to other users."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._files: list[Path] = []

    def __enter__(self) -> Self:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD], stdin=subprocess.PIPE, process_group=0
        )
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._running.values():
            child.terminate()
        deadline_s = time.monotonic() + GRACE_S
        for child in self._running.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(deadline_s - time.monotonic())
        os.killpg(self._guard.pid, signal.SIGKILL)
        for child in [self._guard, *self._running.values()]:
            child.communicate()
        for file in self._files:
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()

    def start(self, title: str, command: str, settings: Mapping[str, Any]) -> None:
        file = self._folder / f"{command}-{len(self._files)}.toml"
        file.write_text(as_toml(settings), "utf-8")
        self._files.append(file)
        self._running[title] = subprocess.Popen(
            # -P: a folder named `models` or `common` where the user stands must not be imported.
            [sys.executable, "-P", "-m", "tandem", command, file],
            stdin=subprocess.DEVNULL,
            env=_ONE_THREAD | dict(os.environ),
            process_group=self._guard.pid,
        )

    def check(self) -> None:
        """Stop the demo if a child has ended."""
        for title, child in self._running.items():
            status = child.poll()
            if status == 1:
                sys.exit(status)  # it has said why
            if status is not None:
                raise TandemError(f"{title} stopped, with status {status}")


def as_toml(settings: Mapping[str, Any]) -> str:
    return "".join(_lines(settings, ""))


def _lines(table: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _lines(value, f"{prefix}{key}.")
        elif value is not None:
            # JSON's strings, numbers and arrays are TOML's too.
            yield f"{prefix}{key} = {json.dumps(value, ensure_ascii=False, default=str)}\n"
