"""The edge's side of summaries."""

from sqlalchemy import Engine

from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    return []
