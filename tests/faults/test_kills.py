"""SIGKILL for the edge, the broker or a camera, at random, while things keep passing."""

import random
import time
from collections import defaultdict
from statistics import median

import pytest

from common.messages.counting import Scene
from common.messages.status import CameraStatus
from tests.support.audit import Audit
from tests.support.brokers import wait_until
from tests.support.premises import PATIENCE_S, Premises

KILLS = 50
CAMERAS = "gate", "road", "yard"
RECOVERY_S = 10


def wait_until_all_work(premises):
    """Each camera has had a new answer, knows what is in view, and has had every receipt."""
    observer, first = premises.observer, {}
    unanswered, unconfirmed = set(CAMERAS), set(CAMERAS)

    def all_work():
        while statuses := observer.heard(CameraStatus):
            status = statuses.popleft()
            # Only a frame that is newer than the camera's first heartbeat counts.
            new = status.frames - first.setdefault(status.session, status.frames)
            if new and "a" in status.decisions[-new:] and status.objects is not None:
                unanswered.discard(status.camera)
        while scenes := observer.heard(Scene):
            scene = scenes.popleft()
            if scene.session in first and scene.zones and not scene.unconfirmed:
                unconfirmed.discard(scene.camera)
        return not (unanswered or unconfirmed)

    observer.heard(CameraStatus).clear()
    observer.heard(Scene).clear()
    wait_until(all_work, PATIENCE_S)


@pytest.mark.soak
@pytest.mark.timeout(1500)
def test_fifty_kills_lose_and_double_nothing(program, tmp_path):
    rng, recoveries_s = random.Random(0), defaultdict(list)
    with Premises(program, tmp_path) as premises, Audit(tmp_path / "state") as audit:
        for name in CAMERAS:
            premises.add_camera(name)
        premises.draw_layouts()
        for _ in range(KILLS):
            kind = rng.choice(["edge", "broker", "camera"])
            victim = premises.services[rng.choice(CAMERAS) if kind == "camera" else kind]
            time.sleep(rng.uniform(0, 2))
            victim.kill()
            time.sleep(rng.uniform(0, 3))
            victim.start()
            returned_s = time.monotonic()
            wait_until_all_work(premises)
            recoveries_s[kind].append(time.monotonic() - returned_s)

        audit.wait_until_stored(premises.store)
        premises.edge.stop()
        kinds, errors_s = audit.check(premises.store), audit.errors_s(premises.store)
        logs = "".join(service.log for service in premises.services.values())

    print(f"\nwritten by cameras, and stored once: {dict(kinds)}")
    print(f"events are at most {max(map(abs, errors_s)):.2f} s from their true time")
    for kind, times_s in sorted(recoveries_s.items()):
        print(f"{kind}: {len(times_s)} kills; from its start until all work again", end=", ")
        print(f"median {median(times_s):.1f} s, longest {max(times_s):.1f} s")
    assert min(kinds["start"], kinds["crossing"], kinds["visit"]) > KILLS
    assert max(map(abs, errors_s)) < 1
    assert "Traceback" not in logs
    assert max(map(max, recoveries_s.values())) < RECOVERY_S
