"""The edge's side of learning."""

from sqlalchemy import Engine

from appliance.policies.learned import INPUTS, SHIPPED_POLICY, LearnedPolicy
from common.link import Link
from common.parts import Part
from common.settings import EdgeSettings
from edge.learning.federation import Federation
from lab.learning.replayer import Replayer


def parts(settings: EdgeSettings, link: Link, store: Engine) -> list[Part]:
    first = settings.learning.policy or SHIPPED_POLICY
    LearnedPolicy(first)  # refuses a file that no camera could run
    replayer = Replayer(settings)
    return [Federation(settings.learning, link, store, first.read_bytes(), INPUTS, replayer)]
