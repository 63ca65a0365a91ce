"""The operator's changes to what a camera counts by: dashboard to edge."""

from common.layout import Layout
from common.messages.codec import CameraMessage
from common.messages.counting import Shift
from common.topics import Topic


class ChangeLayout(CameraMessage):
    """Asks the edge to store this layout in place of the camera's present one."""

    topic = Topic.CHANGE_LAYOUT

    layout: Layout


class ConfirmView(CameraMessage):
    """The operator accepts a shifted view. It names the shift, so it cannot accept a later one."""

    topic = Topic.CONFIRM_VIEW

    shift: Shift
