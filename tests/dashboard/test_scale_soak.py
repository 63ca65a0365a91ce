"""Times every route that reads, on a year of history and on a tenth of it. Run with `-m soak -s`.

The figures are CPU time, which other work on the machine disturbs least.
"""

import time
from datetime import UTC, datetime, timedelta
from statistics import median

import pytest

from common.settings import DashboardSettings
from dashboard.app import create_app
from dashboard.feature import find_features
from dashboard.site import Site
from edge.store import accounts
from edge.store.database import migrate
from edge.store.learning import install_shipped
from edge.store.preferences import change_preferences
from edge.store.tallies import DAY_S
from tests.support.history import write_history

pytestmark = pytest.mark.soak

TARGET_MS = 200
SIZES = {"small": (37, 100_000), "large": (365, 1_000_000)}  # days and events
TIME_ZONE = "Asia/Kathmandu"  # the dearest kind: its hours begin within those of UTC
FILES = {  # each reads one row at most, and sends a file
    "GET /api/events/<event_id>/snapshot",
    "GET /api/summaries/<token>/video",
    "GET /api/summaries/<token>/stills/<number>",
}


def pages(days, events):
    """The requests of each page, at the longest period that it offers."""
    now_s = time.time()

    def since(most_days, shape=1):
        first_day = datetime.now(UTC).date() - timedelta(min(most_days, days) - 2)
        return f"shape={shape}&first_day={first_day}"

    def counts(period, step):
        return [f"/api/counts/totals?{period}", f"/api/counts?{period}&by={step}&limit=500"]

    def timeline(span_s):
        return f"/api/timeline?from_s={now_s - span_s}&until_s={now_s}"

    camera = ["/api/camera", "/api/camera/layout", "/api/camera/costs", "/api/camera/history"]
    filters = ["", "camera=Yard", "class_name=dog", "camera=Yard&class_name=dog", "shape=2"]
    filters += ["shape=1&class_name=dog&direction=backward", "shape=1&class_name=cat"]
    filters += [f"until={now_s - days * DAY_S / 2}", f"class_name=car&cursor={events // 100}"]
    return {
        "Overview": ["/api/cameras", "/api/edge", "/api/counting", "/api/preferences"],
        "Camera": ["/api/controls", *(f"{path}?name=Road" for path in camera)],
        "Counts, today": ["/api/shapes", *counts("shape=1", "hour")],
        "Counts, a week by quarter": counts(since(7), "quarter"),
        "Counts, a month by hour": counts(since(31), "hour"),
        "Counts, all by day": counts(since(365), "day"),
        "Counts, all by day, a zone's cars": counts(f"{since(365, 2)}&class_name=car", "day"),
        "Report, a month": [
            *counts(since(31), "quarter"),
            *(f"/api/counts/{part}?{since(31)}" for part in ("peaks", "changes")),
        ],
        **{f"Events {query[:44]}": [f"/api/events?{query}"] for query in filters},
        "Summaries": ["/api/pacing", "/api/summaries", f"/api/summaries/{0:032x}", timeline(DAY_S)],
        "Summaries, a week": [timeline(7 * DAY_S)],
        "Learning": [f"/api/learning{part}" for part in ("", "/versions", "/rounds")],
        "Settings": ["/api/time-zones", "/api/erasures"],
        "Accounts": ["/api/session", "/api/tokens", "/api/members"],
        "Metrics": ["/metrics", "/api/openapi.json"],
        "Export, all by hour": [f"/api/counts.csv?{since(365)}"],
    }


def cost_ms(client, address):
    """Of the dearest page, where counts come in several."""
    costs_ms, cursor = [], ""
    while cursor is not None:
        tries_ms = []
        for _ in range(1 if ".csv" in address else 3):
            start_s = time.process_time()
            answer = client.get(address + cursor, buffered=True)
            tries_ms.append((time.process_time() - start_s) * 1000)
            assert answer.status_code == 200, (address, answer.text)
        costs_ms.append(median(tries_ms))
        following = address.startswith("/api/counts?") and answer.json["next_cursor"]
        cursor = f"&cursor={following}" if following else None
    return max(costs_ms)


def measure(folder, days, events):
    site = Site(DashboardSettings(data_folder=folder))
    migrate(site.store)
    write_history(site.store, days, events)
    change_preferences(site.store, {"time_zone": TIME_ZONE})
    install_shipped(site.store, b"", "")
    accounts.add_account(site.store, "robot", None)
    client = create_app(site, find_features()).test_client()
    token = accounts.issue(site.store, "robot", "token", "tests")
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    asked = pages(days, events)
    routes = client.application.url_map.bind("")
    timed = {routes.match(one.partition("?")[0])[0] for each in asked.values() for one in each}
    untimed = {rule.endpoint for rule in routes.map.iter_rules()} - timed
    assert {name for name in untimed if name.startswith("GET ")} == FILES
    costs = {page: {one: cost_ms(client, one) for one in each} for page, each in asked.items()}
    site.store.dispose()
    return costs


def test_every_page_is_quick_with_a_million_events(tmp_path):
    small, large = (measure(tmp_path / name, *size) for name, size in SIZES.items())
    print(f"\n{'Slowest request, in ms':52}{'small':>7}{'large':>7}")
    slowest = {}
    for (page, costs), few in zip(large.items(), small.values(), strict=True):
        address = max(costs, key=costs.get)
        slowest[page] = costs[address]
        print(f"{page:52}{max(few.values()):7.0f}{costs[address]:7.0f}  {address.split('?')[0]}")
    del slowest["Export, all by hour"]  # a download, which is streamed
    assert max(slowest.values()) < TARGET_MS
