"""What keyframes cost beside a video stream, and what their compression costs in accuracy."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import av

from appliance.sources import read_recording
from common.boxes import Detections, Image
from common.classes import CLASS_NAMES
from common.controls import Controls
from common.pictures import encode_keyframe
from lab.bench.plans import USUAL_RATE, USUAL_ROUND_TRIP_S
from lab.bench.trials import Metronome
from lab.clips import labelled_classes, labels_in
from lab.detecting import Detect, with_detector
from lab.replay import Detected, Handled
from lab.run import patient_camera, play
from lab.scoring import score

# Quick enough to stream live. At one CRF, x264's slower presets gave larger streams of our clips.
_H264 = {"crf": "23", "preset": "veryfast"}


class Weights(NamedTuple):
    keyframe_bytes: float
    h264_bytes_per_s: float


def weigh(video: Path) -> Weights:
    """The mean keyframe, of one in each second, and the whole recording as H.264."""
    recording = read_recording(video)
    encoder = av.CodecContext.create("libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    keyframes: list[int] = []
    stream_bytes = 0
    for frame in recording:
        width, height = (side - side % 2 for side in frame.size)  # as yuv420p requires
        picture = frame.colour()
        if frame.number == 1:
            encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
            encoder.framerate = Fraction(recording.fps).limit_denominator(1001)
            encoder.time_base, encoder.options = 1 / encoder.framerate, dict(_H264)
            encoder.thread_type = "FRAME"  # slices would make the stream larger
        if frame.time_s >= len(keyframes):
            keyframes.append(len(encode_keyframe(picture)))
        raw = av.VideoFrame.from_ndarray(picture[:height, :width], "bgr24")
        raw.pts = frame.number
        stream_bytes += sum(packet.size for packet in encoder.encode(raw))
    stream_bytes += sum(packet.size for packet in encoder.encode(None))
    return Weights(fmean(keyframes), stream_bytes * recording.fps / frame.number)


def compression_loss(folder: Path, detect: Callable[[Image], Detections]) -> Iterator[float]:
    """Live accuracy when the detector gets the source's own pixels, and when it gets keyframes."""
    labels = labels_in(folder)
    controls = Controls(classes=tuple(CLASS_NAMES[kind] for kind in labelled_classes(folder)))
    ways: list[Detect] = [lambda frame: Detected(detect(frame.colour())), with_detector(detect)]
    for way in ways:
        camera = patient_camera(controls, Metronome(1 / USUAL_RATE))
        events = play(camera, read_recording(folder / "video.mp4"), way, USUAL_ROUND_TRIP_S)
        handled = (event for event in events if isinstance(event, Handled))
        shown = {each.frame.number: each.tracks.boxes for each in handled if each.tracks}
        yield score(shown, labels).accuracy
