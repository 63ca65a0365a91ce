"""Detectors on other machines. The edge hands each one job at a time, and it answers."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from common.boxes import SURE_SCORE
from common.messages.boxes import Boxes, Fraction
from common.messages.codec import Count, Message, Record
from common.messages.detection import Seconds
from common.topics import CameraName, Topic

JobId = Annotated[str, Field(max_length=32)]  # random, so no restart brings one back
Label = Annotated[str, AfterValidator(lambda text: text[:100])]  # all must fit the edge's status


class Finding(Record):
    """What a detector made of a keyframe."""

    failure: Literal["bad picture", "detector failed"] | None = None
    cause: str = Field("", max_length=300)  # of the failure
    boxes: Boxes = ()
    sure_score: Fraction = SURE_SCORE
    bad_boxes: Count = 0
    detection_s: Seconds = 0


class WorkerMessage(Message):
    worker: CameraName

    @property
    def path(self) -> str:
        return self.topic.path(self.worker)


class WorkerStatus(WorkerMessage):
    """A heartbeat. The edge takes back a job that these have stopped naming."""

    topic = Topic.WORKER_STATUS

    detector: Label
    provider: Label
    job: JobId | None = None


class Job(WorkerMessage):
    """The tail is a keyframe's JPEG. A worker is not told whose it is."""

    topic = Topic.JOB

    id: JobId
    class_ids: tuple[int, ...] = Field(max_length=100)
    hurried: bool = False


class JobDone(WorkerMessage):
    topic = Topic.JOB_DONE

    id: JobId
    finding: Finding
