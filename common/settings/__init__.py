"""Each daemon's settings, read from a strictly checked TOML file."""

import json
import os
import tomllib
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, field_validator

from common.controls import Controls
from common.errors import TandemError
from common.settings.base import BrokerSettings, Folder, Host, Port, Section
from common.settings.home_assistant import HomeAssistantSettings
from common.settings.learning import LearningSettings
from common.settings.summaries import SummarySettings
from common.topics import CameraName
from common.validation import explain

__all__ = ["BrokerSettings", "CameraSettings", "DashboardSettings", "EdgeSettings"]

MAX_FILE_BYTES = 2**20


class DaemonSettings(Section):
    broker: BrokerSettings = Field(BrokerSettings(), description="Where the daemons meet.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least serious kind of line to log."
    )

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: object) -> object:
        return level.lower() if isinstance(level, str) else level

    @classmethod
    def read(cls, file: Path) -> Self:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise TandemError(f"{file} is over 1 MiB, too large for a settings file")
        try:
            table = tomllib.loads(content.decode("utf-8-sig"))
            # By way of JSON, whose strict rules let an array be a tuple and a string a path.
            return cls.model_validate_json(
                json.dumps(table, default=str), strict=True, context=file.absolute().parent
            )
        except UnicodeDecodeError:
            raise TandemError(f"{file} is not UTF-8 text, which TOML must be") from None
        except ValidationError as error:
            raise TandemError(f"{file}: {explain(error)}") from None
        except (ValueError, RecursionError) as error:
            raise TandemError(f"{file} is not valid TOML: {error}") from None


class CameraSettings(DaemonSettings):
    name: CameraName = Field(description="What the dashboard calls this camera. One name each.")
    source: str = Field(
        min_length=1,
        repr=False,
        description="A stream's address, a camera device, a video file or a folder of images.",
    )
    fps: float | None = Field(
        None, ge=0.25, le=240, description="The most frames a second to take from the source."
    )
    crop: tuple[float, float, float, float] | None = Field(
        None, description="The part to watch: left, top, right and bottom, as fractions."
    )
    preview_fps: float = Field(
        15, gt=0, le=60, description="The most previews a second to send while someone watches."
    )
    state_folder: Folder | None = Field(
        None,
        description="Where cameras keep unconfirmed counts, masks and policies. "
        "Unset, `~/.local/state/tandem`.",
    )
    pace_agent: Folder | None = Field(
        None, description="A file from `tandem train --agent pace`. Unset, the shipped agent."
    )
    controls: Controls = Field(
        Controls(), description="How the camera behaves, until the operator changes it."
    )

    def own_folder(self) -> Path:
        """This camera's part of the state folder, made if missing."""
        home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        digest = sha256(self.name.encode()).hexdigest()[:16]
        folder = (self.state_folder or home / "tandem") / digest
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


class ServerSettings(DaemonSettings):
    """What the edge and the dashboard must agree on."""

    data_folder: Folder = Field(
        Path("/var/lib/tandem"), description="Where the database and the keys are kept."
    )
    database: str | None = Field(
        None, repr=False, description="A SQLAlchemy address. Unset, SQLite in the data folder."
    )


class DetectorSettings(DaemonSettings):
    detector: str = Field("detr", description="`detr`, `faster-rcnn`, or an ONNX file.")
    detector_kind: str | None = Field(
        None, description="The family of an ONNX file whose signature does not tell."
    )
    detector_threads: int | None = Field(
        None, ge=1, le=256, description="CPU threads for detection. Unset, one for each core."
    )


class WorkerSettings(DetectorSettings):
    name: CameraName = Field(description="What the edge calls this worker. One name each.")


class EdgeSettings(ServerSettings, DetectorSettings):
    queue_capacity: int = Field(
        32, ge=1, le=1024, description="The most keyframes that may wait, from all cameras."
    )
    longest_wait_s: float = Field(
        2.0, gt=0, le=60, description="A keyframe that has waited this long is dropped."
    )
    learning: LearningSettings = Field(LearningSettings(), description="Federated learning.")
    summaries: SummarySettings = Field(SummarySettings(), description="Groups and summaries.")
    home_assistant: HomeAssistantSettings | None = Field(
        None, description="The broker of your Home Assistant. Unset, nothing is sent."
    )


class DashboardSettings(ServerSettings):
    host: Host = Field("127.0.0.1", description="The address to listen on.")
    port: Port = Field(8080, description="The port to listen on.")
    host_names: tuple[Host, ...] = Field(
        (), description="Names that browsers use for it, besides IP addresses and local names."
    )
