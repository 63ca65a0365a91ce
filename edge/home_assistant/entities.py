"""A camera's entities and states, as the retained messages that describe them.

Users' names appear only as JSON values that Home Assistant shows as text. Topics and ids are made
from digests, and the templates are constants.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NamedTuple, get_args

from common.controls import LEAST_PRICE, MOST_PRICE
from common.layout import Direction
from common.messages.counting import Scene
from common.messages.published import Counts, Mark
from common.settings.home_assistant import HomeAssistantSettings

ONLINE, OFFLINE = "online", "offline"
PRICES = ("alpha", "beta")

# A null renders as "None", which Home Assistant reads as unknown.
_VALUE = "{{ value_json.value }}"
_ATTRIBUTES = "{{ value_json.attributes | tojson }}"
_SINCE = "{{ value_json.attributes.since or '' }}"


@dataclass(frozen=True)
class Facts:
    """What is known of one camera. Whatever has gone stale is None."""

    name: str
    lines: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()
    prices: Mapping[str, float] | None = None  # in force; None while the camera is silent
    scene: Scene | None = None
    counts: Counts | None = None
    pictured: bool = False  # the last snapshot that was sent may still be shown


class _Entity(NamedTuple):
    component: str
    key: tuple[str, ...]
    name: str
    options: Mapping[str, Any]
    value: object = None
    attributes: Mapping[str, Any] = {}
    needs: str | None = "camera"  # what must be available, besides the edge


def digest(*names: str) -> str:
    return sha256(json.dumps(names).encode()).hexdigest()[:16]


class Topics:
    def __init__(self, settings: HomeAssistantSettings) -> None:
        self._prefix, self.site = settings.discovery_prefix, settings.site
        self._root = f"tandem/home-assistant/{settings.site}"
        self.birth = f"{settings.discovery_prefix}/status"
        self.edge = f"{self._root}/edge"

    def config(self, component: str, object_id: str) -> str:
        return f"{self._prefix}/{component}/{self.site}/{object_id}/config"

    def state(self, camera_id: str, entity: str) -> str:
        return f"{self._root}/state/{camera_id}/{entity}"

    def command(self, camera_id: str, price: str) -> str:
        return f"{self._root}/set/{camera_id}/{price}"

    def snapshot(self, camera_id: str) -> str:
        return f"{self._root}/snapshot/{camera_id}"


def describe(facts: Facts, topics: Topics, *, snapshots: bool) -> dict[str, str]:
    """Payloads by topic. Availability comes last, so no stale state ever shows as live."""
    camera_id, scene = digest(facts.name), facts.scene
    device = {
        "identifiers": [f"{topics.site}_{camera_id}"],
        "name": facts.name,
        "manufacturer": "Tandem",
        "model": "Camera",
    }
    marked = {"mark": scene.quality if scene else "missing", "cause": scene and scene.cause}
    entities = [*_health(facts), *_occupancy(facts), *_counts(facts), *_prices(facts, topics)]
    if snapshots:
        source = {"image_topic": topics.snapshot(camera_id), "content_type": "image/jpeg"}
        entities.append(_Entity("image", ("snapshot",), "Snapshot", source, needs="pictures"))

    messages = {}
    for entity in entities:
        entity_id = digest(*entity.key)
        state_topic = topics.state(camera_id, entity_id)
        needed = [topics.edge, *([topics.state(camera_id, entity.needs)] if entity.needs else [])]
        config = {
            "name": entity.name,
            "unique_id": f"{topics.site}_{camera_id}_{entity_id}",
            "device": device,
            "origin": {"name": "Tandem"},
            "availability": [{"topic": topic} for topic in needed],
            "availability_mode": "all",
            "json_attributes_topic": state_topic,
            "json_attributes_template": _ATTRIBUTES,
            **entity.options,
        }
        if entity.component != "image":
            config |= {"state_topic": state_topic, "value_template": _VALUE}
        state = {"value": entity.value, "attributes": {**marked, **entity.attributes}}
        messages[topics.config(entity.component, f"{camera_id}_{entity_id}")] = json.dumps(config)
        messages[state_topic] = json.dumps(state)
    for need, is_met in ("camera", facts.prices is not None), ("pictures", facts.pictured):
        messages[topics.state(camera_id, need)] = ONLINE if is_met else OFFLINE
    return messages


def _health(facts: Facts) -> Iterator[_Entity]:
    link = {"device_class": "connectivity", "entity_category": "diagnostic"}
    connected = _switch(facts.prices is not None)
    yield _Entity("binary_sensor", ("connected",), "Connected", link, connected, needs=None)
    marks = {"device_class": "enum", "options": get_args(Mark)}
    mark = facts.scene.quality if facts.scene else "missing"
    yield _Entity("sensor", ("mark",), "Mark", marks, mark, needs=None)


def _occupancy(facts: Facts) -> Iterator[_Entity]:
    scene = facts.scene if facts.scene and facts.scene.quality != "missing" else None
    places = {("view",): ("In view", scene.objects if scene else None)} | {
        ("zone", zone): (f"Zone {zone}", scene.zones.get(zone) if scene else None)
        for zone in facts.zones
    }
    number = {"state_class": "measurement", "unit_of_measurement": "objects"}
    presence = {"device_class": "occupancy"}
    for key, (name, classes) in places.items():
        count = None if classes is None else sum(classes.values())
        occupied = None if count is None else _switch(count > 0)
        details = {"classes": classes}
        yield _Entity("sensor", ("objects", *key), f"{name} objects", number, count, details)
        yield _Entity(
            "binary_sensor", ("occupied", *key), f"{name} occupied", presence, occupied, details
        )


def _counts(facts: Facts) -> Iterator[_Entity]:
    counts = facts.counts
    # Not `total_increasing`: it misses midnight if the new day's first total is not the lower.
    options = {
        "state_class": "total",
        "last_reset_value_template": _SINCE,
        "unit_of_measurement": "objects",
    }
    today = {
        "since": counts and datetime.fromtimestamp(counts.since_s, UTC).isoformat(),
        "mark_today": counts.mark if counts else "missing",
        "minutes_today": counts and counts.coverage.model_dump(),
    }
    for line in facts.lines:
        for direction in get_args(Direction):
            classes = None
            if counts and counts.mark != "missing" and line in counts.lines:
                classes = {
                    total.label: total.count
                    for total in counts.totals
                    if (total.line, total.direction) == (line, direction)
                }
            yield _Entity(
                "sensor",
                ("line", line, direction),
                f"Line {line} {direction} today",
                options,
                None if classes is None else sum(classes.values()),
                {"classes": classes, **today},
                needs=None,
            )


def _prices(facts: Facts, topics: Topics) -> Iterator[_Entity]:
    for price in PRICES:
        options = {
            "command_topic": topics.command(digest(facts.name), price),
            "min": LEAST_PRICE,
            "max": MOST_PRICE,
            "step": 0.1,
            "mode": "box",
            "entity_category": "config",
        }
        value = facts.prices[price] if facts.prices else None
        yield _Entity("number", (price,), price.capitalize(), options, value)


def _switch(is_on: bool) -> str:
    return "ON" if is_on else "OFF"
