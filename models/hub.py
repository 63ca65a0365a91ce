"""Files from the Hugging Face hub, and the cache of the models made from them."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from common.errors import TandemError
from common.folders import cache_folder
from models.runtime import first_line


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    sha256: str
    revision: str = "main"

    def fetch(self) -> Path:
        """Download the file with a progress bar, unless the hub's own cache has it."""
        from huggingface_hub import hf_hub_download

        try:
            path = Path(hf_hub_download(self.repository, self.name, revision=self.revision))
        except Exception as error:  # the hub's, its HTTP library's or the disk's
            raise TandemError(
                f"cannot download {self.name} from https://huggingface.co/{self.repository}: "
                f"{first_line(error.__cause__ or error)}"
            ) from error
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise TandemError(f"{path.resolve()} has the wrong checksum; delete it and retry")
        return path


def cached_model(name: str, build: Callable[[], bytes], recipe: Iterable[Path] = ()) -> Path:
    """The file of model `name`, built on first use and again when a file of `recipe` changes.

    Two processes that start together may both build it, but neither sees half a file.
    """
    folder = cache_folder("models")
    version = hashlib.sha256(b"".join(file.read_bytes() for file in recipe)).hexdigest()[:12]
    path = folder / f"{name}.{version}.onnx"
    if not path.exists():
        model = build()
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, name)
            with draft.open("wb") as file:
                file.write(model)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave the name without the bytes
            draft.replace(path)
        for outdated in set(folder.glob(f"{name}.*.onnx")) - {path}:
            outdated.unlink(missing_ok=True)
    return path
