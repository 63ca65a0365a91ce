"""A hundred simulated cameras: the benchmark's command, and the pages in Chromium."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from common.sample import sample_clip
from common.settings import DashboardSettings
from dashboard.signin import sign_in_path
from lab.bench.load import WARM_UP_S, simulate
from tandem.load import open_site, read_footage
from tests.support.brokers import HOST, wait_until
from tests.support.browser import chromium, open_page
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import TANDEM

pytestmark = pytest.mark.soak


@pytest.fixture
def detector(program, tmp_path):
    program("mosquitto")
    write_blob_detector(file := tmp_path / "blob.onnx")
    return str(file)


def test_the_benchmark_times_every_keyframe(detector, tmp_path):
    write_walker_clip(clip := tmp_path / "walker.mp4")
    command = [*TANDEM, "load", clip, "--cameras=3", "--seconds=4", "--detector", detector]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    samples, median_ms = re.search(r"to answer\W+(\d+)\W+(\w+)", report).groups()
    assert abs(int(samples) - 12) <= 3
    assert median_ms != "inf"


def test_the_pages_work_with_a_hundred_cameras(program, detector):
    footage = read_footage(sample_clip())
    with (
        chromium(program) as browser,
        open_site(detector, None, footage) as site,
        ThreadPoolExecutor() as threads,
        open_page(browser, "about:blank") as page,
    ):
        cameras = threads.submit(simulate, site.edge.broker, 100, footage, 60)
        time.sleep(WARM_UP_S)
        settings = DashboardSettings(data_folder=site.edge.data_folder, port=site.port)
        link = f"http://{HOST}:{site.port}{sign_in_path(settings)}"

        start_s = time.monotonic()
        page.goto(link)
        expect(page.locator(".tile")).to_have_count(100)
        print(f"\nThe Overview lists every camera after {time.monotonic() - start_s:.1f} s")
        for name in "Camera 099", "Camera 000":
            start_s, picture = time.monotonic(), page.get_by_label(f"Live picture of {name}")
            picture.scroll_into_view_if_needed()
            wait_until(lambda: picture.get_attribute("data-frame"))  # noqa: B023
            print(f"{name} is live {time.monotonic() - start_s:.1f} s after scrolling to it")

        start_s = time.monotonic()
        page.get_by_role("link", name="Camera 000").click()
        wait_until(lambda: page.get_by_label("Last detected").get_attribute("data-frame"))
        print(f"Its page shows a keyframe after {time.monotonic() - start_s:.1f} s")
        cameras.result()
