"""What the demo sets up for summaries."""

from collections.abc import Sequence
from pathlib import Path

from common.settings import BrokerSettings


def set_up(broker: BrokerSettings, data_folder: Path, cameras: Sequence[str], sample: bool) -> None:
    """Called once every daemon is up. `sample` says that the views are crops of the sample clip."""
