"""The edge's side of summaries."""

from sqlalchemy import Engine

from appliance.fastforward.dmvf import Graph
from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings
from edge.summaries.archivist import Archivist
from edge.summaries.groups import Groups


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    archivist = Archivist(settings, store)
    groups = Groups(link, store, archivist, Graph)
    archivist.start()
    return [groups]
