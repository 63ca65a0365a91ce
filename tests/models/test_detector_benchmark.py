import cv2
import numpy as np
import pytest

from common.errors import TandemError
from lab.bench.detector import Result, compare
from models.detectors import load_detector
from tests.support import graphs


def test_each_detector_is_scored_on_the_right_frames_and_classes(tmp_path):
    clip = tmp_path / "walk"
    clip.mkdir()
    video = cv2.VideoWriter(str(clip / "video.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 5, (320, 240))
    for number in range(1, 7):
        image = np.full((240, 320, 3), 90, np.uint8)
        image[40:160, 40 * number : 40 * number + 60] = 0, 0, 255
        video.write(image)
    video.release()
    (clip / "gt.txt").write_text("".join(f"{n},1,{40 * n},40,60,120\n" for n in range(1, 7)))
    (clip / "det.txt").write_text("1,-1,0,0,9,9,0.9,1\n")
    files = [graphs.write_yolo(tmp_path / f"{index}.onnx", index=index) for index in (0, 2)]

    sees_people, sees_cars = results = [Result(load_detector(str(file))) for file in files]
    compare(results, tmp_path, 3)

    assert sees_people.accuracy > 0.9
    assert sees_cars.accuracy == 0
    assert len(sees_people.times_ms) == 3


def test_a_folder_without_clips_is_named(tmp_path):
    with pytest.raises(TandemError, match=r"holds no folder with video\.mp4"):
        compare([], tmp_path, 3)
