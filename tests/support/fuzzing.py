"""Seeded messages of every kind, made from their schemas: extreme, ill-typed and damaged."""

import importlib
import json
import math
import pkgutil
import re
from functools import cache

import numpy as np

import common.messages
from appliance.parts.consensus import Consensus
from common.messages.codec import Message
from common.pictures import encode_preview

NAME = "yard"
JPEG = encode_preview(np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8))
# None of these is an address, so no camera is sent anywhere.
WORDS = ["", NAME, "other", "person", "alpha", "ada", "a/#+", "<b>入口", "%s{}", "f" * 32, "x" * 64]
NUMBERS = [0, 1, 2, 7, -1, 0.25, 0.5, 0.75, 1e-300, 1e9, 2**31, 2**53 - 1, 2**70, 1e308, -1e308]
JUNK = [None, True, -1, 10**400, math.nan, math.inf, "", "\0\n\ud800", "x" * 999, [], [[]], {}]


@cache
def message_kinds():
    for module in pkgutil.iter_modules(common.messages.__path__, "common.messages."):
        importlib.import_module(module.name)
    kinds = {Message, Consensus}
    while more := {sub for kind in kinds for sub in kind.__subclasses__()} - kinds:
        kinds |= more
    return sorted((kind for kind in kinds if "topic" in vars(kind)), key=lambda it: it.__name__)


def damaged(payload, rng):
    start = rng.randrange(len(payload) + 1)
    junk = rng.choice([b"", rng.randbytes(rng.randint(1, 4)), b"[" * 300, payload[:start]])
    return payload[:start] + junk + payload[start + rng.choice([0, 1, 4, len(payload)]) :]


class Fuzzer:
    """Payloads for the topic `path`. Each value is junk with the chance `wrongness`."""

    def __init__(self, kind, rng, wrongness=0.0):
        self.path = kind.topic.path(NAME)
        self._schema, self._rng, self._wrongness = kind.model_json_schema(), rng, wrongness

    def payload(self):
        header = self._object(self._schema)
        header |= dict.fromkeys(header.keys() & {"camera", "worker"}, NAME)
        tail = self._rng.choice([b"", JPEG, damaged(JPEG, self._rng), bytes(8)])
        return json.dumps(header).encode() + b"\n" + tail

    def _value(self, schema):
        rng = self._rng
        if rng.random() < self._wrongness:
            return rng.choice(JUNK)
        if "$ref" in schema:
            return self._value(self._schema["$defs"][schema["$ref"].rpartition("/")[2]])
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self._value(rng.choice(options))
        if "const" in schema or "enum" in schema:
            return rng.choice(schema.get("enum") or [schema["const"]])
        return getattr(self, f"_{schema.get('type') or rng.choice(['number', 'string'])}")(schema)

    def _object(self, schema):
        if "properties" not in schema:
            (values,) = schema.get("patternProperties", {}).values() or [
                schema.get("additionalProperties", {})
            ]
            keys = self._rng.sample(WORDS, self._rng.randint(0, 2))
            return {key: self._value(values) for key in keys}
        return {
            name: self._value(field)
            for name, field in schema["properties"].items()
            if name != "tail"
            and ("const" in field or name in schema.get("required", ()) or self._rng.random() < 0.5)
        }

    def _array(self, schema):
        length = schema.get("minItems", 0) + self._rng.randint(0, 2)
        items = schema.get("prefixItems") or [schema["items"]] * length
        return [self._value(item) for item in items[: schema.get("maxItems")]]

    def _string(self, schema):
        lengths = range(schema.get("minLength", 0), schema.get("maxLength", 999) + 1)
        pattern = schema.get("pattern", "")
        return self._rng.choice([w for w in WORDS if len(w) in lengths and re.match(pattern, w)])

    def _number(self, schema, kind=(int, float)):
        """Within the schema's bounds, and often on them."""
        low, high = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
        above = schema.get("exclusiveMinimum", -math.inf)
        below = schema.get("exclusiveMaximum", math.inf)
        fitting = (n for n in [low, high, *NUMBERS] if low <= n <= high and above < n < below)
        return self._rng.choice([number for number in fitting if isinstance(number, kind)])

    def _integer(self, schema):
        return self._number(schema, int)

    def _boolean(self, _):
        return self._rng.random() < 0.5

    def _null(self, _):
        return None
