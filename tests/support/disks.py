"""A small ext4 disk of the test's own, which can fill up, lose its power and count its writes."""

import fcntl
import os
import shutil
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

SIZE_BYTES = 400 * 10**6
LOOP_MAJOR = 7
# From the kernel's ext4.h: stop at once, and write nothing that is still in memory.
EXT4_IOC_SHUTDOWN, GOING_FLAGS_NOLOGFLUSH = 0x8004587D, 2


class Disk:
    def __init__(self, program, folder):
        if os.geteuid() != 0:
            pytest.skip("mounting a disk needs root")
        self.folder, self._image = folder, folder.with_suffix(".img")
        folder.mkdir()
        # As on a real card: blocks of 4 KiB, and nothing left to set up in the background.
        options = "-q -m 0 -b 4096 -E lazy_itable_init=0,lazy_journal_init=0"
        size = f"{SIZE_BYTES // 1024}k"
        subprocess.check_output([program("mkfs.ext4"), *options.split(), self._image, size])

    def __enter__(self):
        subprocess.run(["mount", "-o", "loop,noatime", self._image, self.folder], check=True)
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", self.folder], check=True)

    def fill(self, leaving_bytes=0):
        with (self.folder / "filler").open("ab", buffering=0) as filler:
            if (excess := shutil.disk_usage(self.folder).free - leaving_bytes - 2**20) > 0:
                os.posix_fallocate(filler.fileno(), filler.tell(), excess)
            with suppress(OSError):
                while shutil.disk_usage(self.folder).free > leaving_bytes:
                    filler.write(bytes(4096))
                os.fsync(filler)

    def clear(self):
        (self.folder / "filler").unlink()

    def cut_power(self):
        """Every write fails from now on. Leave and enter again to see what had reached the disk."""
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            assert self.folder.is_mount(), "this would stop the machine's own disk"
            assert os.major(os.fstat(descriptor).st_dev) == LOOP_MAJOR
            fcntl.ioctl(descriptor, EXT4_IOC_SHUTDOWN, struct.pack("I", GOING_FLAGS_NOLOGFLUSH))
        finally:
            os.close(descriptor)

    def written_bytes(self):
        """As the device sees them, so with the file system's own journal."""
        counters = Path(f"/sys/dev/block/{LOOP_MAJOR}:{os.minor(self.folder.stat().st_dev)}/stat")
        return 512 * int(counters.read_text().split()[6])

    def empty_files(self):
        return [it for it in self.folder.rglob("*") if it.is_file() and not it.stat().st_size]
