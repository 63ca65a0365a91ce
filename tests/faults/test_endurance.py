"""Half an hour of the whole system at work, with the memory of every process watched."""

import itertools
import json
import re
import secrets
import ssl
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, contextmanager, suppress

import numpy as np
import pytest
import websocket

from common.messages.summaries import ChangeGroup, Group, RequestSummary
from edge.store.rounds import RoundRow
from edge.store.summaries import State, SummaryRow, find_summaries
from tests.support.audit import Audit, count
from tests.support.brokers import HOST
from tests.support.clips import write_passer_clip
from tests.support.premises import Premises
from tests.support.streams import MjpegCamera

MINUTES = 30
SETTLED_MINUTE = 10  # by now each kind of work has been done, and has loaded what it needs
ROUND_EVERY_S = 180
FLAT_MB = 5
FLAT_HANDLES = 5
CAMERA_LIMIT_MB = 200
CAMERAS = "road", "yard"
CHANNELS = ["fleet", "counting", "pacing", *(f"preview/{name}" for name in CAMERAS)]
PAGES = ["/api/cameras", "/api/events", "/api/shapes", "/api/summaries", "/metrics"]


def subscriber(premises):
    """A browser's Socket.IO connection. Left alone it reads nothing, like a frozen one."""
    address = f"wss://{HOST}:{premises.site.port}/socket.io/?EIO=4&transport=websocket"
    trust = {"context": ssl.create_default_context(cafile=premises.site.keys.authority)}
    connection = websocket.create_connection(address, 60, header=premises.login, sslopt=trust)
    for packet in "40", "42" + json.dumps(["subscribe", CHANNELS]):
        connection.recv()
        connection.send(packet)
    return connection


@contextmanager
def live_browser(premises):
    """Yields how many messages it has had on each channel. Like a page, it reconnects."""
    seen, closed = Counter(), threading.Event()

    def keep_up(connection):
        while not closed.is_set():
            packet = str(connection.recv())
            if packet == "2":  # a ping
                connection.send("3")
            elif message := re.match(r'4(?:2|5\d+-)(\d+)\["message","(.*?)"', packet):
                seen[message[2]] += 1
                connection.send(f"43{message[1]}[]")

    def stay_connected():
        while not closed.wait(1):
            with suppress(websocket.WebSocketException, OSError):
                connection = subscriber(premises)
                with closing(connection.sock):
                    keep_up(connection)

    thread = threading.Thread(target=stay_connected)
    thread.start()
    try:
        yield seen
    finally:
        closed.set()
        thread.join()


def usage(premises):
    """Of each process. Of the edge's children, none lives long."""
    processes = {name: service.process for name, service in premises.services.items()}
    (processes["mosquitto"],) = processes["broker"].children()
    (processes["dashboard's worker"],) = processes["dashboard"].children()
    return {name: usage_of(process) for name, process in processes.items()}


def usage_of(process):
    """Its own MB, threads, descriptors, and resident MB.

    The last includes libraries' pages, which the kernel may drop, so a leak could hide in it.
    """
    memory = process.memory_info()
    own_mb = (memory.rss - memory.shared) / 1e6
    return own_mb, process.num_threads(), process.num_fds(), memory.rss / 1e6


def spend_a_minute(premises, stream):
    """The stream is down for 5 s of it. Returns each process's median usage, and its peak MB."""
    samples, began_s = defaultdict(list), time.monotonic()
    with closing(subscriber(premises).sock):
        for step, page in zip(range(12), itertools.cycle(PAGES)):
            stream.mode = "down" if step == 1 else "live"
            premises.get(page).raise_for_status()
            for name, sample in usage(premises).items():
                samples[name].append(sample)
            time.sleep(max(began_s + 5 * (step + 1) - time.monotonic(), 0))
    return {
        name: (*np.median(rows, axis=0)[:3], np.max(rows, axis=0)[3])
        for name, rows in samples.items()
    }


@pytest.mark.soak
@pytest.mark.timeout(MINUTES * 60 + 900)
def test_half_an_hour_leaves_every_process_flat(program, tmp_path):
    large = write_passer_clip(tmp_path / "large.mp4", fps=15, size=(1280, 720))
    footage = [tmp_path / "passer.mp4"]
    learning = {"round_every_s": ROUND_EVERY_S, "sample_clip": False, "footage": footage}
    with ExitStack() as stack:
        premises = stack.enter_context(Premises(program, tmp_path, learning=learning))
        audit = stack.enter_context(Audit(tmp_path / "state"))
        stream = stack.enter_context(MjpegCamera(fps=10))
        premises.add_camera("road", policy="ada", source=large)
        premises.add_camera("yard", policy="ada", source=stream.url, preview_fps=2)
        premises.draw_layouts()
        premises.observer.publish(ChangeGroup(group=Group(name="both", cameras=CAMERAS)))
        seen = stack.enter_context(live_browser(premises))

        minutes, live_minutes, began_s = [], 0, time.time()
        for minute in range(MINUTES):
            seen.clear()
            minutes.append(spend_a_minute(premises, stream))
            live_minutes += all(seen[f"preview/{name}"] for name in CAMERAS)
            if minute % 10 == 2:
                span = {"from_s": began_s, "until_s": time.time(), "longest_s": 10}
                premises.observer.publish(RequestSummary(token=secrets.token_hex(16), **span))

        frames = sum(premises.status(name).frames for name in CAMERAS)
        audit.wait_until_stored(premises.store)
        premises.edge.stop()
        kinds = audit.check(premises.store)
        summaries = find_summaries(premises.store, SummaryRow.state == State.READY)
        rounds = count(premises.store, RoundRow)
        logs = "".join(service.log for service in premises.services.values())

    print(f"\n{frames} frames, {len(summaries)} summaries and {rounds} rounds of learning")
    print(f"written by cameras, and stored once: {dict(kinds)}")
    print(f"beside a frozen browser, another had both cameras' pictures in {live_minutes} minutes")
    print(f"own MB in minutes 2, {SETTLED_MINUTE} and {MINUTES}, and resident MB at most")
    growths = {}
    for name in minutes[0]:
        series = np.array([minute[name] for minute in minutes])
        growths[name] = series[-1] - series[SETTLED_MINUTE - 1]
        figures_mb = *series[[1, SETTLED_MINUTE - 1, -1], 0], series[:, 3].max()
        print(f"{name:>18}", *(f"{mb:6.1f}" for mb in figures_mb), end="   ")
        print("threads {:+.0f}, descriptors {:+.0f}".format(*growths[name][1:3]))
    for name, (megabytes, threads, descriptors, _) in growths.items():
        assert megabytes < FLAT_MB, name
        assert max(threads, descriptors) < FLAT_HANDLES, name
    assert max(minute["road"][3] for minute in minutes) < CAMERA_LIMIT_MB
    assert kinds["crossing"] > 5 * MINUTES
    assert summaries
    assert rounds
    assert live_minutes >= 0.9 * MINUTES
    assert "Traceback" not in logs
