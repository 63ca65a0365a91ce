"""What this machine can carry, for `tandem bench`: as a camera, and as an edge."""

import logging
import multiprocessing
import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from appliance.sources import read_recording
from common.pictures import decode_picture, encode_keyframe
from common.settings import CameraSettings, EdgeSettings
from common.video import VideoWriter
from edge.store.cameras import save_camera
from edge.store.database import open_store
from edge.store.layouts import revise_order
from edge.workers import Detects
from lab.bench.plans import ROUND_TRIPS_S, USUAL_RATE, USUAL_ROUND_TRIP_S
from lab.bench.scene import FPS, WalkerFinder, scene, scene_clip
from lab.bench.tracking import run_tandem
from tandem.camera_cost import Cost, camera_cost
from tandem.demo.broker import start_broker
from tandem.demo.counting import ANY_VIEW
from tandem.edge import open_edge

FEW, MANY = 10, 100
# Queues grow quickly on a machine that is busier than this.
USABLE_SHARE = 0.8
DETECTIONS = 9


def describe(detector: Detects | None, video: Path | None, seconds: float) -> Iterator[str]:
    if (load := os.getloadavg()[0]) > cv2.getNumberOfCPUs() / 2:
        yield f"The load average is {load:.1f}: other work will make this machine look slower."
    yield from _describe_tracking()
    yield from _describe_camera(video, detector, seconds)
    if detector:
        yield from _describe_detector(detector)
    else:
        yield "No detector is here. To time this machine as an edge too, add --detector detr."


def _describe_tracking() -> Iterator[str]:
    yield "Tracking at 1280x720, with one keyframe a second, on one core"
    for objects in FEW, MANY:
        clip = scene_clip(objects, loops=4)
        for round_trip_s in USUAL_ROUND_TRIP_S, max(ROUND_TRIPS_S):
            *_, mean_ms, slowest_ms = run_tandem(clip, round_trip_s, USUAL_RATE)
            assert mean_ms is not None
            yield (
                f"  {objects:3} objects, answers {round_trip_s:.2f} s late: {mean_ms:.2f} ms a "
                f"frame ({1000 / mean_ms:.0f} frames a second), 99% within {slowest_ms:.2f} ms"
            )


def _describe_camera(video: Path | None, detector: Detects | None, seconds: float) -> Iterator[str]:
    """On `video` with `detector`, or else on the made-up scene."""
    with TemporaryDirectory(prefix="tandem-bench-") as name:
        folder = Path(name)
        if video and detector:
            yield f"A whole camera process, playing {video}"
        else:
            yield f"A whole camera process, playing {FEW} objects at 1280x720 and {FPS} fps"
            video, detector = _write_scene(folder), WalkerFinder()
        source_fps = read_recording(video).fps
        cost = _run_camera(video, detector, folder, seconds)
    yield (
        f"  {cost.frames_per_s:.1f} frames and {cost.keyframes_per_s:.1f} keyframes a second, "
        f"{cost.dropped} frames dropped, {cost.memory_bytes / 1e6:.0f} MB"
    )
    yield f"  {cost.own_share:.1%} of a core, and {cost.decoding_share:.1%} more for decoding"
    yield f"  its first boxes came {cost.start_s:.1f} s after it started"
    frames_per_core_s = cost.frames_per_s / (cost.own_share + cost.decoding_share)
    frames_per_s = USABLE_SHARE * cv2.getNumberOfCPUs() * frames_per_core_s
    by_memory = USABLE_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cameras = int(min(frames_per_s / source_fps, by_memory / cost.memory_bytes))
    yield (
        f"  This machine can carry {frames_per_s:.0f} such frames a second: "
        f"{cameras} such {_cameras(cameras)}."
    )


def _describe_detector(detector: Detects) -> Iterator[str]:
    keyframe, times_s = encode_keyframe(next(scene(FEW))[0]), []
    for _ in range(DETECTIONS):
        began_s = time.perf_counter()
        detector.detect(decode_picture(keyframe))
        times_s.append(time.perf_counter() - began_s)
    each_s = statistics.median(times_s)
    yield f"The detector {detector.name}, on {detector.provider}"
    yield f"  {1000 * each_s:.0f} ms a keyframe, or {1 / each_s:.1f} keyframes a second"
    cameras = int(USABLE_SHARE / each_s)
    yield (
        "  As an edge, and doing nothing else, this machine can serve "
        f"{cameras} {_cameras(cameras)} at one keyframe a second."
    )


def _cameras(count: int) -> str:
    return "camera" if count == 1 else "cameras"


def _write_scene(folder: Path) -> Path:
    with VideoWriter(video := folder / "scene.mp4", FPS) as writer:
        for picture, _ in scene(FEW):
            writer.write(picture)
    return video


def _run_camera(video: Path, detector: Detects, folder: Path, seconds: float) -> Cost:
    """The broker and the edge run in this process, and the camera in its own."""
    logging.disable()
    broker = start_broker()
    settings = EdgeSettings(broker=broker, data_folder=folder)
    camera = CameraSettings(
        name="Bench", source=str(video.resolve()), broker=broker, state_folder=folder
    )
    with (
        open_edge(settings, detector) as edge,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        store = open_store(settings)
        save_camera(store, camera.name, {})
        revise_order(store, camera.name, layout=ANY_VIEW)
        store.dispose()
        cost = process.submit(camera_cost, camera, time.monotonic(), seconds)
        while not cost.done():
            edge.turn()
        return cost.result()
