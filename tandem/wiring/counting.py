"""The edge's side of counting."""

from sqlalchemy import Engine

from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings
from edge.counting.album import Album
from edge.counting.layouts import Layouts
from edge.counting.ledger import Ledger
from edge.counting.methods import Methods


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    return [
        Layouts(link, store),
        Ledger(link, store),
        Album(link, store, settings.data_folder),
        Methods(store),
    ]
