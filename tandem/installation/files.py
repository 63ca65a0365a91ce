"""The settings files under /etc/tandem: root writes them, and one service's group reads them."""

import re
import shutil
import unicodedata
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from common.errors import TandemError
from common.files import write_private
from tandem.installation.services import Service


def read(service: Service) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(service.file.read_text("utf-8-sig"))
    except FileNotFoundError:
        return tomlkit.parse("# The keys are listed in /opt/tandem/current/docs/settings.md.\n")
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise TandemError(f"{service.file} is not valid TOML: {error}") from None


def changed(document: tomlkit.TOMLDocument, values: Mapping[str, Any]) -> str:
    """Its text with `values` set, or removed where they are None. Comments and the rest stay."""
    for key, value in values.items():
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
    return tomlkit.dumps(document)


def update(service: Service, **values: object) -> None:
    write(service, service.file, changed(read(service), values))


def write(service: Service, file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_private(file, text)
    shutil.chown(file, group=service.user)
    file.chmod(0o640)


def instance_for(name: str, names: Mapping[str, str]) -> str:
    """What the unit of camera `name` is called, given each present instance's camera."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", plain))[:64] or "camera"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    own = [instance for instance, camera in names.items() if camera == name]
    return own[0] if own else next(each for each in candidates if each not in names)
