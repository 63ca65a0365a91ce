"""A message on the wire is one line of JSON and then, after a newline, an optional binary tail."""

from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from common.errors import TandemError
from common.topics import CameraName, Topic
from common.validation import explain

Count = Annotated[int, Field(ge=0, lt=2**53)]  # what a float, and so a browser, can hold


class BadMessageError(TandemError):
    """A message that is oversized, malformed or on the wrong topic."""


class Record(BaseModel):
    """Frozen and finite. Unknown fields are ignored, so that a newer sender can add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Message(Record):
    topic: ClassVar[Topic]

    tail: bytes = Field(b"", exclude=True, repr=False)

    @property
    def path(self) -> str:
        return self.topic.path()

    def encode(self) -> bytes:
        payload = b"\n".join([self.model_dump_json().encode(), self.tail])
        self.check_size(payload)
        return payload

    @classmethod
    def decode(cls, path: str, payload: bytes) -> Self:
        cls.check_size(payload)
        header, _, tail = payload.partition(b"\n")
        try:
            message = cls.model_validate_json(header)
        except ValidationError as error:
            raise BadMessageError(f"malformed {cls.__name__}: {explain(error)}") from None
        # A broker vouches for the topic alone, so the header may not speak for another camera.
        if message.path != path:
            raise BadMessageError(f"a {cls.__name__} for {message.path} came on {path!r}")
        return message.model_copy(update={"tail": tail})

    @classmethod
    def check_size(cls, payload: bytes) -> None:
        if len(payload) > cls.topic.max_bytes:
            raise BadMessageError(
                f"a {cls.__name__} of {len(payload)} bytes is over the limit of "
                f"{cls.topic.max_bytes}"
            )


class CameraMessage(Message):
    """A message from, for or about one camera."""

    camera: CameraName

    @property
    def path(self) -> str:
        return self.topic.path(self.camera)
