"""Video files and network streams, decoded by FFmpeg through PyAV."""

import errno
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from appliance.sources.pictures import Picture
from common.boxes import Image
from common.errors import TandemError

OPEN_TIMEOUT_S = 8.0
READ_TIMEOUT_S = 3.0  # a stall takes two of these: the first only flushes FFmpeg's parser
MAX_PIXELS = 8192 * 8192
# Each thread holds pictures of its own, and threads that work on whole frames also add delay.
DECODER_THREADS = 2

_DEBIAN_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
_STREAM_OPTIONS = {
    "analyzeduration": "500000",  # microseconds; frames read meanwhile arrive late, in a burst
    "protocol_whitelist": "http,https,tcp,tls,rtp,crypto,httpproxy",
}
# Formats whose first plane is 8-bit luma and nothing else.
_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"{family}{chroma}p" for family in ("yuv", "yuvj") for chroma in (411, 420, 422, 440, 444)
}


class PasswordRefusedError(TandemError):
    """The server did not accept the user name and password."""


@contextmanager
def open_video(source: Path | str) -> Iterator[InputContainer]:
    """Open a file, or a URL given as text. Errors say why, and leave the naming to the caller."""
    # FFmpeg's full message quotes the URL, password included, so it is never chained or shown.
    try:
        if isinstance(source, Path):
            container = av.open(source, options={"protocol_whitelist": "file"})
        else:
            container = _connect(source)
        with container:
            # FFmpeg would happily draw a text file as a film of a terminal.
            if not container.streams.video or container.format.name == "tty":
                raise TandemError("it holds no video")
            yield container
    except (av.FFmpegError, OSError) as error:
        # From Python 3.12 the traceback would close a cycle, which keeps the decoder's pictures.
        raise _explained(error.with_traceback(None)) from None


def _explained(error: av.FFmpegError | OSError) -> TandemError:
    if isinstance(error, av.HTTPUnauthorizedError):
        return PasswordRefusedError("the user name or password was refused")
    if isinstance(error, av.ExitError | TimeoutError):
        return TandemError("it does not answer")
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return TandemError("it is not a video, or it is damaged")
    return TandemError(str(error.strerror).lower())


def _connect(url: str) -> InputContainer:
    options = _STREAM_OPTIONS | (_RTSP_OPTIONS if url.startswith("rtsp") else {})
    secure = url.startswith(("https:", "rtsps:"))
    if secure:
        import ssl

        # Trust what Python trusts: FFmpeg's own TLS library ignores SSL_CERT_FILE.
        options["tls_verify"] = "1"
        options["ca_file"] = ssl.get_default_verify_paths().cafile or _DEBIAN_CERTIFICATES
    deadline_s = time.monotonic() + OPEN_TIMEOUT_S
    try:
        return av.open(url, container_options=options, timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S))
    except av.FFmpegError as error:
        if time.monotonic() >= deadline_s:  # RTSP reports its timeout as invalid data
            raise TimeoutError from None
        if error.errno != errno.EIO:
            raise
        # All that FFmpeg says of an unknown host or a bad certificate is "input/output error".
        certificate = ", and that its certificate is trusted (see SSL_CERT_FILE)" * secure
        raise TandemError(f"cannot connect; check the host's name{certificate}") from None


def stated_fps(container: InputContainer) -> float | None:
    stream = container.streams.video[0]
    # A bare stream has no average. FFmpeg makes one up, though the codec may know better.
    bare = bool(container.format.flags & av.format.Flags.no_timestamps.value)
    rate = (None if bare else stream.average_rate) or stream.guessed_rate
    return float(rate) if rate else None


def prepared_decoder(container: InputContainer) -> av.VideoCodecContext:
    decoder = container.streams.video[0].codec_context
    if decoder is None:
        raise TandemError("its codec is not supported")
    decoder.thread_count = DECODER_THREADS
    decoder.thread_type = "SLICE"
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    return decoder


def decode(
    container: InputContainer, *, on_packet: Callable[[], None] = lambda: None
) -> Generator[Picture]:
    """Every picture that can be decoded, upright. `on_packet` may raise to give up."""
    stream = container.streams.video[0]
    decoder = prepared_decoder(container)
    converter = Converter()
    for packet in _packets(container):
        on_packet()
        if packet is not None and packet.stream_index != stream.index:
            continue
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            continue  # damage: the decoder picks up again at a later packet
        yield from map(converter.picture, frames)


def _packets(container: InputContainer) -> "Iterator[av.Packet[av.stream.Stream] | None]":
    """Packets of every stream, since sound that flows on would hide a stall. Then None."""
    with suppress(av.InvalidDataError, av.EOFError):  # cut short
        yield from (packet for packet in container.demux() if packet.size)
    yield None  # asks the decoder for the pictures it still holds


class Converter:
    """Keeps FFmpeg's conversion tables between frames, for whichever thread asks."""

    def __init__(self) -> None:
        self._reformatters = {"gray": VideoReformatter(), "bgr24": VideoReformatter()}
        self._lock = threading.Lock()

    def picture(self, frame: av.VideoFrame) -> Picture:
        luma = frame if frame.format.name in _LUMA_FIRST else self._convert(frame, "gray")
        plane = luma.planes[0]
        grey: Image = np.ndarray(
            (plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1)
        )
        grey.flags.writeable = False  # the decoder predicts later frames from this memory
        picture = Picture(grey, lambda: self._bgr(frame), frame.time)
        return picture.turned(round(frame.rotation / 90))

    def _bgr(self, frame: av.VideoFrame) -> Image:
        converted = self._convert(frame, "bgr24")
        copy = True if converted is frame else None
        return np.array(converted.to_ndarray(), np.uint8, order="C", copy=copy)

    def _convert(self, frame: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
        with self._lock:
            return self._reformatters[pixel_format].reformat(frame, format=pixel_format, threads=1)
