"""Fuzzing: every decoder alone, and then the daemons, with whatever the decoders let through."""

import random
from collections import Counter
from contextlib import ExitStack, suppress

import requests
from paho.mqtt import publish

from common.controls import Controls
from common.errors import TandemError
from common.joining import JoinCode
from common.messages.codec import BadMessageError
from common.messages.controls import ChangeControls
from common.messages.learning import LocalWeights
from common.messages.status import CameraStatus, EdgeStatus
from common.pictures import decode_picture
from common.settings import CameraSettings, EdgeSettings
from common.topics import Topic
from tandem.camera import open_camera
from tandem.edge import open_edge
from tests.support.brokers import HOST, Mosquitto, wait_until
from tests.support.browser import Dashboard
from tests.support.clips import write_walker_clip
from tests.support.fuzzing import JPEG, NAME, Fuzzer, damaged, message_kinds
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, turning

SEED = 0
DECODED, DELIVERED = 100, 20  # of each kind


def test_every_topic_is_fuzzed():
    assert {kind.topic for kind in message_kinds()} == set(Topic)


def test_every_decoder_refuses_or_gives_a_message_that_can_be_sent_on():
    rng = random.Random(SEED)
    for kind in message_kinds():
        right, wrong, outcomes = Fuzzer(kind, rng), Fuzzer(kind, rng, wrongness=0.2), Counter()
        for _ in range(DECODED):
            for payload in (whole := right.payload()), damaged(whole, rng), wrong.payload():
                try:
                    message = kind.decode(right.path, payload)
                except BadMessageError:
                    outcomes["refused"] += 1
                    continue
                outcomes["taken"] += 1
                with suppress(BadMessageError):  # its defaults may take it over the size limit
                    message.check_size(again := message.encode())
                assert kind.decode(right.path, again).encode() == again, payload
        assert len(outcomes) == 2, kind


def test_damaged_pictures_weights_and_join_codes_are_read_or_refused():
    rng, outcomes = random.Random(SEED), Counter()
    code, weights = str(JoinCode(bytes(16), bytes(16), 1, (HOST,))), Fuzzer(LocalWeights, rng)
    readers = [
        lambda: decode_picture(damaged(JPEG, rng)),
        lambda: LocalWeights.decode(weights.path, weights.payload()).weights(),
        lambda: JoinCode.read(damaged(code.encode(), rng).decode(errors="replace")),
    ]
    for read in readers * 10 * DECODED:
        outcomes[read, "tried"] += 1
        with suppress(TandemError):
            read()
            outcomes[read, "taken"] += 1
    assert all(outcomes[read, "taken"] < outcomes[read, "tried"] for read in readers)


def test_no_message_stops_or_upsets_a_daemon(program, tmp_path, caplog, capfd):
    rng = random.Random(SEED)
    write_walker_clip(clip := tmp_path / "walker.mp4", fps=10, size=(160, 120))
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(program, tmp_path)).settings
        observer = stack.enter_context(Observer(broker))
        detector = str(write_blob_detector(tmp_path / "blob.onnx"))
        edge = EdgeSettings(
            broker=broker,
            data_folder=tmp_path,
            detector=detector,
            detector_threads=1,
            learning={"sample_clip": False},
        )
        stack.enter_context(turning(open_edge(edge)))
        settings = CameraSettings(
            broker=broker, name=NAME, source=str(clip), controls=Controls(policy="interval:3")
        )
        session = stack.enter_context(turning(open_camera(settings))).rig.session
        dashboard = stack.enter_context(Dashboard(broker, tmp_path).running())
        http = stack.enter_context(requests.Session())
        http.get(dashboard.link)
        wait_until(lambda: '"objects":1' in http.get(dashboard.address + "/api/cameras").text)

        for kind in message_kinds():
            fuzzer = Fuzzer(kind, rng, wrongness=0.01)
            payloads = [fuzzer.payload() for _ in range(DELIVERED)]
            payloads += [payloads[0], damaged(payloads[0], rng), bytes(kind.topic.max_bytes + 1)]
            publish.multiple(
                [(fuzzer.path, each, 1, False) for each in payloads], HOST, broker.port
            )
            for page in "/api/cameras", "/api/edge", "/metrics":
                http.get(dashboard.address + page).raise_for_status()

        observer.publish(ChangeControls(camera=NAME, changes={"alpha": 3}))
        status = observer.next(
            CameraStatus, lambda it: it.session == session and it.controls.alpha == 3
        )
        observer.next(CameraStatus, lambda it: it.session == session and it.frames > status.frames)
        assert min(status.bad_messages, observer.next(EdgeStatus).bad_messages) > 10
    assert not [line.exc_info[1] for line in caplog.records if line.exc_info]
    assert "Traceback" not in capfd.readouterr().err
