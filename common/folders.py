"""Where Tandem keeps what it can fetch or compute again."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """The folder `name` in the user's cache, made if missing."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tandem" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
