"""Measures that need time and a quiet machine. Run with `-m soak -s` to read them."""

import time

import numpy as np
import psutil
import pytest

from appliance.parts.previews import Previews
from edge.store import accounts
from tests.support.brokers import wait_until
from tests.support.browser import chromium, open_page

pytestmark = pytest.mark.soak

# When each frame is on the screen: the animation frame that follows its drawing.
NOTE_FRAMES = """(canvas) => {
  window.shown = [];
  new MutationObserver(() => {
    const frame = Number(canvas.dataset.frame);
    requestAnimationFrame(() => shown.push([frame, Date.now() / 1000]));
  }).observe(canvas, { attributeFilter: ["data-frame"] });
}"""


def test_pictures_and_changes_are_quick(system, program, monkeypatch):
    captured_s, alpha_since_s, on_step = {}, {}, Previews.on_step

    def note(self, frame, step):
        if self._rig.name == "<b>":
            captured_s[frame.number] = frame.time_s + time.time() - time.monotonic()
            alpha_since_s.setdefault(self._rig.camera.controls.alpha, time.time())
        on_step(self, frame, step)

    monkeypatch.setattr(Previews, "on_step", note)
    with chromium(program) as browser, open_page(browser, system.dashboard.link) as page:
        page.get_by_role("link", name="<b>").click()
        page.get_by_label("Alpha").wait_for()
        page.get_by_label("Live picture").evaluate(NOTE_FRAMES)
        page.wait_for_function("() => shown.length >= 300", polling=1000, timeout=120_000)
        ages_ms = [1000 * (at_s - captured_s[frame]) for frame, at_s in page.evaluate("shown")]

        lags_ms = []
        for key, alpha in [("End", 50), ("Home", 0.1)] * 3:
            alpha_since_s.pop(alpha, None)
            pressed_s = time.time()
            page.get_by_label("Alpha").press(key)
            lags_ms.append(1000 * (wait_until(lambda a=alpha: alpha_since_s.get(a)) - pressed_s))

    median_ms, worst_ms = np.percentile(ages_ms, [50, 95])
    print(f"\ncapture to screen: median {median_ms:.0f} ms, 95th percentile {worst_ms:.0f} ms")
    print(f"key press to a frame with the new alpha: at most {max(lags_ms):.0f} ms")
    assert worst_ms < 150
    assert max(lags_ms) < 1000


def test_silent_browsers_give_back_their_connections(system):
    (worker,) = psutil.Process(system.dashboard.process.pid).children()
    accounts.add_account(system.store, "asleep", None)
    token = accounts.issue(system.store, "asleep", "token")
    silent = [system.dashboard.raw_socket(token) for _ in range(10)]
    ports = {connection.sock.getsockname()[1] for connection in silent}

    def held():
        return [one for one in worker.net_connections() if one.raddr and one.raddr.port in ports]

    assert len(held()) == len(silent)
    wait_until(lambda: not held())
    for connection in silent:
        connection.shutdown()
