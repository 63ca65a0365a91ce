"""The edge's side of learning."""

from sqlalchemy import Engine

from appliance.policies.learned import INPUTS, SHIPPED_POLICY
from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings
from edge.learning.federation import Federation
from lab.learning.replayer import Replayer


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    shipped = SHIPPED_POLICY.read_bytes()
    return [Federation(settings.learning, link, store, shipped, INPUTS, Replayer(settings))]
