from types import SimpleNamespace

import pytest

from common.controls import Controls
from common.messages.detection import Keyframe, KeyframeAnswer
from common.messages.status import SILENCE_S, CameraStatus
from common.messages.viewing import Watch
from edge.viewing import Viewing

STATUS = CameraStatus(camera="yard", session="s", controls=Controls())
KEYFRAME = Keyframe(camera="yard", session="s", frame=7, class_ids=(1,), tail=b"picture")


@pytest.mark.parametrize("answered_first", [True, False])
@pytest.mark.parametrize(
    ("news", "silent_s", "shown"),
    [
        ({"pictures_from": 7}, 0, [b"picture"]),
        ({"pictures_from": 8}, 0, []),
        ({"session": "restarted"}, 0, []),
        ({}, SILENCE_S + 1, []),
    ],
)
def test_a_keyframe_is_shown_only_while_its_camera_vouches_for_it(
    news, silent_s, shown, answered_first
):
    sent = []
    viewing = Viewing(SimpleNamespace(publish=sent.append))
    handle = viewing.handlers()

    def answer():
        viewing.show(KEYFRAME, KeyframeAnswer(camera="yard", session="s", frame=7))

    def hear():
        handle[CameraStatus](STATUS.model_copy(update=news), 0)
        viewing.tick(silent_s)

    handle[CameraStatus](STATUS, 0)
    for step in (answer, hear) if answered_first else (hear, answer):
        step()
    handle[Watch](Watch(camera="yard"), silent_s)
    assert [detected.tail for detected in sent] == shown
