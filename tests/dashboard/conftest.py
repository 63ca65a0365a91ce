from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests

from common.controls import Controls
from common.settings import CameraSettings, DashboardSettings, EdgeSettings
from dashboard.app import create_app
from dashboard.feature import find_features
from dashboard.site import Site
from edge.store import accounts
from edge.store.database import migrate, open_store
from tandem.camera import open_camera
from tandem.edge import open_edge
from tests.support.brokers import Mosquitto, wait_until
from tests.support.browser import Dashboard, chromium
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import turning

NAMES = ["<b>", "=1+1", "a/#", "入口"]


@pytest.fixture
def site(tmp_path):
    """A site that is not started, so it opens no connection."""
    site = Site(DashboardSettings(data_folder=tmp_path))
    migrate(site.store)
    yield site
    site.store.dispose()


@pytest.fixture
def app(site):
    return create_app(site, find_features())


@pytest.fixture
def token(site):
    accounts.add_account(site.store, "robot", None)
    return {"Authorization": f"Bearer {accounts.issue(site.store, 'robot', 'token', 'tests')}"}


@pytest.fixture
def client(app, token):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = token["Authorization"]
    return client


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program) as browser:
        yield browser


@pytest.fixture(scope="module")
def names():
    return NAMES


@pytest.fixture(scope="module")
def system(program, tmp_path_factory, names):
    """Mosquitto, the edge, the dashboard and a camera for each of `names`."""
    folder = tmp_path_factory.mktemp("system")
    clip, detector = folder / "walker.mp4", folder / "blob.onnx"
    write_walker_clip(clip, fps=10)
    write_blob_detector(detector)
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(program, folder)).settings
        edge = EdgeSettings(
            broker=broker, data_folder=folder, detector=str(detector), detector_threads=1
        )
        stack.enter_context(turning(open_edge(edge)))
        dashboard = stack.enter_context(Dashboard(broker, folder).running())
        controls = Controls(policy="interval:5")
        for name in names:
            camera = CameraSettings(broker=broker, name=name, source=str(clip), controls=controls)
            stack.enter_context(turning(open_camera(camera)))
        http = stack.enter_context(requests.Session())
        http.get(dashboard.link)

        def get(path, **query):
            return http.get(dashboard.address + path, params=query)

        def put(path, body, **query):
            own_script = {"X-Requested-With": "tests"}
            return http.put(dashboard.address + path, json=body, params=query, headers=own_script)

        wait_until(lambda: sum(c["frames"] > 0 for c in get("/api/cameras").json()) == len(names))
        wait_until(lambda: get("/api/edge").json()["status"])
        store = open_store(edge)
        stack.callback(store.dispose)
        yield SimpleNamespace(
            names=names, broker=broker, store=store, dashboard=dashboard, get=get, put=put
        )
