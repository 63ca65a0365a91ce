import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub
from pydantic import ValidationError

from common.boxes import Detections, Tracks
from common.controls import Controls
from common.messages.boxes import MAX_BOXES, pack_boxes, unpack_boxes
from common.messages.codec import BadMessageError
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.published import Counts, Event
from common.messages.status import CameraStatus, EdgeStatus
from common.messages.viewing import Watch
from common.topics import KIB, MAX_CAMERAS, ROOT, Topic

MANUAL = (Path(__file__).parents[2] / "docs/mqtt.md").read_text()
NAMES = ["a/#", "<b>", "入口", "+", "%2F", "{camera}", "$SYS", "東\u3000門", "👩\u200d🌾"]


def keyframe(camera="yard", tail=b""):
    return Keyframe(camera=camera, session="s", frame=7, class_ids=(1,), tail=tail)


@pytest.mark.parametrize("name", NAMES)
def test_any_name_is_one_level_of_a_topic(name):
    path = keyframe(name).path
    assert topic_matches_sub(Topic.KEYFRAME.path(), path)
    assert not {"+", "#", "$"} & set(path)
    assert Keyframe.decode(path, keyframe(name).encode()).camera == name


@pytest.mark.parametrize("name", ["", " yard", "a\nb", "a\0", "x" * 65])
def test_a_name_is_one_short_line(name):
    with pytest.raises(ValidationError):
        Watch(camera=name)


def test_two_patterns_confine_a_camera():
    def under(branch):
        return {t for t in Topic if topic_matches_sub(f"{ROOT}/{branch}/yard/#", t.path("yard"))}

    assert under("camera") >= {Topic.CAMERA_STATUS, Topic.KEYFRAME, Topic.PREVIEW}
    assert under("inbox") >= {Topic.ANSWER, Topic.OVERRIDES, Topic.WATCH}
    assert Topic.CHANGE_CONTROLS not in under("camera")


@given(st.binary())
def test_the_tail_is_carried_untouched(tail):
    sent = keyframe(tail=b"\n" + tail)
    assert Keyframe.decode(sent.path, sent.encode()) == sent


def test_a_camera_cannot_speak_for_another():
    with pytest.raises(BadMessageError, match="came on"):
        Keyframe.decode(keyframe("gate").path, keyframe("yard").encode())


def test_size_is_checked_before_anything_is_parsed():
    with pytest.raises(BadMessageError, match="over the limit"):
        Watch.decode("anywhere", b"[" * (Topic.WATCH.max_bytes + 1))


@pytest.mark.parametrize(
    "fields",
    [
        {"waiting_s": float("nan")},
        {"detection_s": 1e308},
        {"frame": -1},
        {"boxes": [{"edges": [0, 0, 1, 2], "score": 1, "class_id": 1}]},
        {"boxes": [{"edges": [0, 0, 1, 1], "score": 1, "class_id": 10**30}]},
        {"queue_length": 10**400},
    ],
)
def test_numbers_out_of_range_are_refused(fields):
    header = {"camera": "yard", "session": "s", "frame": 1} | fields
    with pytest.raises(BadMessageError, match="malformed"):
        KeyframeAnswer.decode(Topic.ANSWER.path("yard"), json.dumps(header).encode())


@given(st.integers(0, 600), st.integers(0, 5), st.binary(max_size=5))
def test_a_damaged_message_decodes_or_is_refused(start, length, junk):
    status = CameraStatus(camera="yard", session="s", controls=Controls())
    payload = status.encode()
    with suppress(BadMessageError):
        decoded = CameraStatus.decode(
            status.path, payload[:start] + junk + payload[start + length :]
        )
        assert decoded.camera == "yard"


def test_boxes_arrive_at_the_receivers_size():
    found = Detections(np.array([[10.0, 20, 50, 80]]), np.array([0.9]), np.array([3]))
    arrived = unpack_boxes(pack_boxes(found, (100, 100)), (1000, 500), sure_score=0.5)
    np.testing.assert_allclose(arrived.boxes, [[100, 100, 500, 400]], atol=0.01)
    assert (arrived.classes.tolist(), arrived.sure_score) == ([3], 0.5)
    assert unpack_boxes((), (10, 10), 0.5).boxes.shape == (0, 4)


def test_tracks_keep_their_ids_and_stay_inside_the_picture():
    tracks = Tracks(np.array([8]), np.array([[-5.0, 0, 50, 120]]), np.array([1.0]), np.array([1]))
    (box,) = pack_boxes(tracks, (100, 100))
    assert (box.id, box.edges) == (8, (0, 0, 0.5, 1))


def test_the_fullest_answer_fits_its_topic():
    rng = np.random.default_rng(0)
    found = Detections(rng.random((1000, 4)), rng.random(1000), np.full(1000, 90))
    answer = KeyframeAnswer(camera="a", session="s", frame=1, boxes=pack_boxes(found, (3, 3)))
    assert len(KeyframeAnswer.decode(answer.path, answer.encode()).boxes) == MAX_BOXES
    assert answer.boxes[0].score == pytest.approx(found.scores.max(), abs=1e-4)


def test_the_fullest_edge_status_fits_its_topic():
    status = EdgeStatus(detector="detr", provider="CPU", clashes=("🚗" * 64,) * MAX_CAMERAS)
    assert EdgeStatus.decode(status.path, status.encode()) == status


def test_the_manual_lists_each_topic_as_it_is():
    rows = re.findall(r"^\| `(\S+)` \| (.*) \| .* \| (\d) \| (\d+) \| (\d+) \|$", MANUAL, re.M)
    listed = [
        (re.sub("NAME|WORKER", "+", f"{ROOT}/{path}"), "; retained" in text, *map(int, numbers))
        for path, text, *numbers in rows
    ]
    assert sorted(listed) == sorted(
        (topic.path(), topic.retain, topic.qos, topic.max_bytes / KIB, topic.window)
        for topic in Topic
    )


def test_the_manuals_examples_are_what_the_edge_publishes():
    examples = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    for text, kind in zip(examples, [Event, Counts], strict=True):
        assert json.loads(kind.model_validate_json(text).encode()) == json.loads(text)
