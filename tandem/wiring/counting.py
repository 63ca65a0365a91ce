"""The edge's side of counting."""

from sqlalchemy import Engine

from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    return []
