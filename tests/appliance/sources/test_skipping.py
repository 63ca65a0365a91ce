import subprocess

import cv2
import numpy as np
import pytest

from appliance.sources import read_recording
from appliance.sources.skipping import SkippingReader
from tests.support.clips import write_walker_clip

X264 = "-c:v libx264 -preset veryfast -x264-params keyint=20:scenecut=0"
WANTED = (1, 2, 11, 20, 21, 22, 59, 78, 79, 119)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("skipping") / "source.mp4"
    write_walker_clip(path, frames=130, size=(96, 64))
    return path


def check(path, wanted):
    every = list(read_recording(path))
    with SkippingReader(path) as reader:
        assert reader.times_s.tolist() == pytest.approx([frame.time_s for frame in every])
        for number in wanted:
            frame = reader.frame(number)
            assert frame.number == number
            assert np.array_equal(frame.colour(), every[number - 1].colour())
        decoded = reader.decoded
        assert reader.frame(len(every) + 1) is None
        reader.rewind()
        assert np.array_equal(reader.frame(2).grey, every[1].grey)
    return decoded


@pytest.mark.parametrize(
    ("name", "before", "after", "skips"),
    [
        ("closed.mp4", "", X264, True),
        ("open.mkv", "", X264 + ":open-gop=1", True),
        ("no-b-frames.ts", "", X264 + ":bframes=0", True),
        ("cut.mp4", "-ss 0.5", "-c copy", True),
        ("stills.avi", "", "-c:v mjpeg", True),
        ("reordered.avi", "", X264, False),
        ("bare.h264", "", X264, False),
    ],
)
def test_it_gives_the_frames_of_a_full_read(program, source, tmp_path, name, before, after, skips):
    command = ["-v", "error", *before.split(), "-i", source, *after.split(), tmp_path / name]
    subprocess.run([program("ffmpeg"), *command], check=True)
    assert (check(tmp_path / name, WANTED) < 100) == skips


def test_a_folder_of_images(tmp_path):
    for number in range(4):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((8, 8, 3), number, np.uint8))
    assert check(tmp_path, (1, 3)) == 3


def test_a_file_that_was_cut_short_ends_early(source, tmp_path):
    (path := tmp_path / "short.mp4").write_bytes(source.read_bytes()[:-2000])
    with SkippingReader(path) as reader:
        assert reader.frame(10).number == 10
        assert reader.frame(130) is None
