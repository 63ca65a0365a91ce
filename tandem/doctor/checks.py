"""Checks of what a daemon depends on. Each tries the real thing."""

import ssl
import time
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np

from common.errors import TandemError
from common.link import new_client
from common.settings import BrokerSettings, ServerSettings
from edge.trust.certificates import RENEWAL, days_left
from edge.trust.keys import SERVERS, Keys
from models.detectors import load_detector
from models.runtime import CUDA, has_cuda
from tandem.doctor.findings import Finding, Verdict
from tandem.installation.finding import picture_size
from tandem.supervised import NO_FRAMES

BROKER_PATIENCE_S = 10.0
JOIN_AGAIN = "Remove it on the dashboard if it is listed, add it anew, and use the new code here."


def check_camera(address: str, state: str | None) -> Finding:
    """While the daemon holds the device, its own `state` is the only witness."""
    found = partial(Finding, "camera")
    mend = "Check its cable, power, address and password, and that no other program is using it."
    if state is not None:
        if state.startswith(NO_FRAMES):
            return found(Verdict.FAULT, state, mend)
        return found(Verdict.OK, "frames arrive")
    try:
        width, height = picture_size(address)
    except TandemError as error:
        return found(Verdict.FAULT, str(error), mend)
    return found(Verdict.OK, f"frames of {width}x{height} arrive")


def check_broker(broker: BrokerSettings) -> Iterator[Finding]:
    found = partial(Finding, "broker")
    try:
        address, refusal = _sign_in(broker)
    except ssl.SSLCertVerificationError:
        text = f"{broker.address} shows a certificate of another site than the pinned one"
        mend = f"If the edge was installed afresh, restore its backup. Otherwise: {JOIN_AGAIN}"
        yield Finding("certificates", Verdict.FAULT, text, mend)
        return
    except OSError as error:
        mend = (
            "On the edge, see `systemctl status tandem-broker`, and that its firewall lets in "
            f"TCP port {broker.port} and UDP port 5353."
            " If the edge's keys were replaced, join again with a new code."
        )
        yield found(
            Verdict.FAULT, f"cannot reach {broker.address}: {error.strerror or error}", mend
        )
        return
    if refusal:
        yield found(Verdict.FAULT, f"{address} refuses the login: {refusal}", JOIN_AGAIN)
    else:
        yield found(Verdict.OK, f"{address} accepts the login")
    if broker.authority:
        yield Finding("certificates", Verdict.OK, "the broker's is signed by the pinned authority")


def check_own_certificates(data_folder: Path) -> Iterator[Finding]:
    found, keys = partial(Finding, "certificates"), Keys(data_folder)
    mend = "The broker renews it: check the clock, and run `sudo systemctl restart tandem-broker`."
    for server in SERVERS if keys.authority.exists() else ():
        try:
            days = days_left(keys.server(server))
        except (OSError, ValueError):
            yield found(Verdict.FAULT, f"the {server}'s is missing or damaged", mend)
            continue
        if days <= 0:
            yield found(Verdict.FAULT, f"the {server}'s has expired", mend)
        elif days < RENEWAL.days - 1:
            yield found(Verdict.WARNING, f"the {server}'s has only {days:.0f} days left", mend)
        else:
            yield found(Verdict.OK, f"the {server}'s has {days:.0f} days left")


def check_one_store(site: Mapping[str, ServerSettings]) -> Finding:
    """A broker that reads another database goes on letting in a camera that has been removed."""
    for key in "database", "data_folder":
        if len({getattr(settings, key) for settings in site.values()}) > 1:
            mend = "Give all of them the same, and restart their services."
            return Finding("settings", Verdict.FAULT, f"`{key}` differs in {', '.join(site)}", mend)
    return Finding("settings", Verdict.OK, "the edge's services share one database")


def check_detector(name: str, kind: str | None, threads: int | None = None) -> Finding:
    found = partial(Finding, "detector")
    try:
        detector = load_detector(name, kind=kind, threads=threads)
        picture = np.zeros((360, 640, 3), np.uint8)
        detector.detect(picture)  # the first run is slower
        start_s = time.monotonic()
        detector.detect(picture)
    except (TandemError, OSError) as error:
        mend = "Choose another with `install.sh --detector`. A first use needs the internet."
        return found(Verdict.FAULT, str(error), mend)
    taken_ms = 1000 * (time.monotonic() - start_s)
    on_gpu = detector.provider == CUDA
    text = f"{detector.name} takes {taken_ms:.0f} ms a keyframe on the {'GPU' if on_gpu else 'CPU'}"
    if has_cuda() and not on_gpu:
        mend = "No GPU works: see that `nvidia-smi` shows a driver for CUDA 13, or use --no-gpu."
        return found(Verdict.WARNING, text, mend)
    return found(Verdict.OK, text)


def _sign_in(broker: BrokerSettings) -> tuple[str, str | None]:
    """Where the broker was found, and why it refused, if it did."""
    replies: SimpleQueue[str | None] = SimpleQueue()
    client = new_client(broker, lambda: None)
    client.on_connect = lambda *said: replies.put(str(said[3]) if said[3].is_failure else None)
    client.on_disconnect = None
    try:
        client.connect(broker.host, broker.port)
    except OSError:
        client.reconnect()  # by now at the address that mDNS gives, if the edge has moved
    client.loop_start()
    try:
        return f"{client.host}:{client.port}", replies.get(timeout=BROKER_PATIENCE_S)
    except Empty:
        raise TimeoutError("it does not answer") from None
    finally:
        client.disconnect()
