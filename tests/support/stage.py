"""Textured rectangles on a textured ground, placed by the test, and a way to play them."""

import numpy as np

from common.boxes import Detections
from common.controls import Controls
from common.frames import Frame
from lab.detecting import from_file
from lab.replay import Handled
from lab.run import patient_camera, play
from tests.support.clips import texture

FPS = 20
SIZE = (320, 240)


def scene(place, frames, *, size=SIZE, fps=FPS):
    """Frames and perfect detections. `place(t)` gives {actor number: box}, nearest last."""
    width, height = size
    ground = texture(np.random.default_rng(0), width, height, (60,), (150,))[..., 0]
    pictures, detections = [], {}
    for index in range(frames):
        canvas = np.pad(ground, 400)
        boxes = []
        for actor, box in place(index / fps).items():
            left, top, right, bottom = (round(side) + 400 for side in box)
            skin = texture(np.random.default_rng(actor + 1), 200, 200, (0,), (255,))[..., 0]
            canvas[top:bottom, left:right] = skin[: bottom - top, : right - left]
            boxes.append(np.clip(box, 0, size * 2))
        grey = canvas[400:-400, 400:-400].copy()
        pictures.append(Frame(index + 1, index / fps, grey, grey.copy))
        detections[index + 1] = people(*(box for box in boxes if (box[2:] - box[:2] > 8).all()))
    return pictures, detections


def people(*boxes, score=0.95):
    count = len(boxes)
    rows = np.array(boxes, np.float32).reshape(count, 4)
    return Detections(rows, np.full(count, score), np.ones(count, np.int64))


def walker(left, speed=0.0, top=80, size=(40, 80)):
    return lambda t: (left + speed * t, top, left + speed * t + size[0], top + size[1])


def handled(frames, detections, *, delay_s=0.2, blocking=False, **controls):
    """What a camera made of each frame, by frame number."""
    camera = patient_camera(Controls(**controls), blocking=blocking)
    events = play(camera, frames, from_file(detections), delay_s)
    return {event.frame.number: event for event in events if isinstance(event, Handled)}


def keyframes(events):
    return [number for number, event in events.items() if event.step.keyframe]
