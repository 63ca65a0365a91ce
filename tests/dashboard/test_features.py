import json
import re
from pathlib import Path

import pytest
from flask import Response

import dashboard
from common.errors import TandemError
from common.joining import JOIN_PATH
from dashboard.app import create_app
from dashboard.feature import Addition, Feature, Page, find_features
from dashboard.routes import Model

OPENAPI = "/api/openapi.json"

feature = Feature(
    pages=[Page("/gates", "Gates", "gates/page.js", menu_order=5)],
    additions=[Addition("/camera", "gates/panel.js", "gates/panel.css")],
)


class Gate(Model):
    width_m: float
    """From post to post."""


@feature.service
class Gates(dict):
    def __init__(self, site):
        super().__init__()


@feature.route("PUT", "/api/gates/<number>")
def put_gate(gates: Gates, number: int, body: Gate, tags: tuple[str, ...] = ()) -> list[str]:
    """Store a gate."""
    if number == 0:
        raise TandemError("there is no gate 0")
    gates[number] = body
    return list(tags)


@feature.route("GET", "/api/gates.csv", media_type="text/csv")
def export_gates(gates: Gates) -> Response:
    """Every gate."""
    return Response("".join(f"{number},{gate.width_m}\n" for number, gate in gates.items()))


@pytest.fixture
def app(site):
    return create_app(site, find_features() | {"gates": feature})


def test_a_feature_gets_routes_a_service_and_pages(client):
    assert client.put("/api/gates/7?tags=a&tags=b", json={"width_m": 2}).json == ["a", "b"]
    export = client.get("/api/gates.csv")
    assert (export.mimetype, export.text) == ("text/csv", "7,2.0\n")
    page = client.get("/camera")
    assert re.findall(r'<a href="[^"]*">(\w+)</a>', page.text)[:2] == ["Overview", "Gates"]
    assert "gates/panel.js" in page.text
    assert "gates/panel.css" in page.text
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/api/gates/x", '{"width_m": 1}', "number"),
        ("/api/gates/0", '{"width_m": 1}', "no gate 0"),
        ("/api/gates/1?tgas=a", '{"width_m": 1}', "tgas"),
        ("/api/gates/1", '{"width_m": NaN}', "finite"),
        ("/api/gates/1", '{"width_m": 1, "height_m": 1}', "height_m"),
        ("/api/gates/1", "[" * 5000, "Invalid JSON"),
    ],
    ids=range(6),
)
def test_bad_requests_are_told_the_cause(client, path, body, cause):
    answer = client.put(path, data=body, content_type="application/json")
    assert answer.status_code == 400
    assert cause in answer.json["error"]


def test_openapi_describes_every_route(client):
    description = client.get(OPENAPI).json
    schemas = description["components"]["schemas"]
    assert set(re.findall(r'schemas/([^"]+)', json.dumps(description))) == set(schemas)
    served = {rule.rule for rule in client.application.url_map.iter_rules()}
    described = {re.sub("{(.*?)}", r"<\1>", path) for path in description["paths"]}
    # Joining is between Tandem's own programs.
    assert {path for path in served - described if "api" in path} == {JOIN_PATH, OPENAPI}
    assert all(way["summary"] for path in description["paths"].values() for way in path.values())
    parameters = description["paths"]["/api/gates/{number}"]["put"]["parameters"]
    assert [(one["name"], one["in"], one["required"]) for one in parameters] == [
        ("number", "path", True),
        ("tags", "query", False),
    ]
    assert schemas["Gate"]["properties"]["width_m"]["description"] == "From post to post."


def test_every_declared_file_exists():
    folder = Path(dashboard.__file__).parent / "static/features"
    parts = [part for one in find_features().values() for part in one.pages + one.additions]
    names = [name for part in parts for name in (part.script, part.style) if name]
    assert names
    assert [name for name in names if not (folder / name).is_file()] == []
