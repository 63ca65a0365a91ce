"""The edge's side of integrations."""

from sqlalchemy import Engine

from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    if settings.home_assistant is None:
        return []
    from edge.home_assistant.bridge import Bridge

    return [Bridge(settings.home_assistant, link, store)]
