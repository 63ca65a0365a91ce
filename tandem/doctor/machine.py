"""Checks of the machine: its clock, disks and temperature."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from common.messages.preferences import Preferences
from tandem.doctor.findings import Finding, Verdict

HOT_C = 80  # where a Pi starts to slow itself down
FULL_BYTES = 10**8
SENSORS = Path("/sys/class/hwmon")


def check_clock(is_edge: bool) -> Finding:
    found, now = partial(Finding, "clock"), time.strftime("%Y-%m-%d %H:%M %Z")
    command = ["timedatectl", "show", "--value", "--property=NTPSynchronized"]
    with suppress(FileNotFoundError):
        if subprocess.run(command, capture_output=True, check=False).stdout.strip() == b"yes":
            return found(Verdict.OK, f"{now}, set by a time server")
    if not is_edge:
        return found(Verdict.OK, f"{now}, with no time server; only the edge's clock counts")
    mend = "Run `sudo timedatectl set-ntp true` or, with no internet, `timedatectl set-time`."
    if time.time() < Path(__file__).stat().st_mtime:
        return found(Verdict.FAULT, f"{now} is before Tandem was installed", mend)
    return found(Verdict.WARNING, f"{now}, with no time server; all counts are dated by it", mend)


def check_disk(folder: Path) -> Finding:
    found = partial(Finding, "disk")
    folder = next(each for each in (folder, *folder.parents) if each.exists())
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        mend = "A failing card or disk turns read-only: see `sudo dmesg`, and replace it."
        return found(Verdict.FAULT, f"{folder} is read-only", mend)
    free = shutil.disk_usage(folder).free
    text = f"{free / 1e9:.1f} GB free for {folder}"
    mend = "Make room, as with `sudo journalctl --vacuum-size=100M`, or keep pictures fewer days."
    if free < Preferences.model_fields["least_free_bytes"].default:
        return found(Verdict.FAULT if free < FULL_BYTES else Verdict.WARNING, text, mend)
    return found(Verdict.OK, text)


def check_temperature(sensors: Path = SENSORS) -> Finding:
    found = partial(Finding, "temperature")
    if any(_readings(sensors, "*/in0_lcrit_alarm")):  # a Pi's under-voltage flag
        mend = "Use the official power supply, and a short cable."
        return found(Verdict.FAULT, "the supply's voltage is too low, which slows a Pi", mend)
    if not (readings := _readings(sensors, "*/temp1_input")):
        return found(Verdict.UNKNOWN, "this machine shows no sensor")
    hottest_c = max(readings) / 1000
    if hottest_c >= HOT_C:
        mend = "Add a heatsink or a fan, shade the case, or lower the camera's frame rate."
        return found(Verdict.WARNING, f"{hottest_c:.0f} °C; from {HOT_C} °C a Pi slows down", mend)
    return found(Verdict.OK, f"{hottest_c:.0f} °C")


def _readings(sensors: Path, pattern: str) -> list[int]:
    readings = []
    for file in sensors.glob(pattern):
        with suppress(OSError, ValueError):  # the sensor of a device that is asleep
            readings.append(int(file.read_text()))
    return readings
