"""The demo draws a line and a zone on one camera. The others stay free to learn."""

from collections.abc import Sequence
from pathlib import Path

from common.layout import Layout, Line, Region
from common.link import Link
from common.messages.layouts import ChangeLayout
from common.settings import BrokerSettings, ServerSettings
from edge.store.database import open_store
from edge.store.layouts import read_layout
from edge.store.shapes import ShapeRow, read_shapes
from tandem.demo.insisting import insist

PATIENCE_S = 5.0

SAMPLE = ChangeLayout(
    camera="Middle",
    layout=Layout(
        lines=(Line(name="Path", start=(0.4, 0.72), end=(0.4, 0.2)),),
        zones=(
            Region(name="Junction", corners=((0.68, 0.3), (0.95, 0.2), (0.95, 0.8), (0.68, 0.64))),
        ),
    ),
)
ANY_VIEW = Layout(
    lines=(Line(name="Line 1", start=(0.4, 1), end=(0.4, 0.1)),),
    zones=(Region(name="Zone 1", corners=((0.6, 0.3), (0.95, 0.3), (0.95, 0.95), (0.6, 0.95))),),
)


def set_up(broker: BrokerSettings, data_folder: Path, cameras: Sequence[str], sample: bool) -> None:
    """Called once every daemon is up. What was drawn or removed in an earlier demo stays so."""
    change = SAMPLE if sample else ChangeLayout(camera=cameras[0], layout=ANY_VIEW)
    store = open_store(ServerSettings(data_folder=data_folder))

    def has_been_drawn_on() -> bool:
        shapes = read_shapes(store, ShapeRow.camera == change.camera)
        return bool(shapes) or read_layout(store, change.camera) != Layout()

    with Link(broker) as link:
        insist(link, change, has_been_drawn_on, PATIENCE_S)
    store.dispose()
