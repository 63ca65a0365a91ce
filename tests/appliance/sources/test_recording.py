import struct
import subprocess
import sys
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.sources import read_recording
from appliance.sources.recording import DEFAULT_FPS, MAX_GAP_S, Timeline
from common.errors import TandemError


def red_box(image):
    rows, columns = np.nonzero(image[..., 2].astype(int) - image[..., 1] > 90)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def assert_grey_matches_colour(frame):
    expected = cv2.cvtColor(frame.colour(), cv2.COLOR_BGR2GRAY)
    assert (frame.grey.dtype, frame.grey.shape) == (np.uint8, expected.shape)
    assert np.corrcoef(frame.grey.ravel(), expected.ravel())[0, 1] > 0.9


def test_a_file_gives_numbered_timed_frames_whose_colour_lasts(walker):
    path, boxes = walker
    recording = read_recording(path)
    frames = list(recording)
    assert (recording.fps, recording.frame_count) == (15, 30)
    assert [frame.number for frame in frames] == list(range(1, 31))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / 15)
    assert np.abs(np.subtract([red_box(frame.colour()) for frame in frames], boxes)).max() <= 2
    assert np.array_equal(next(iter(recording)).grey, frames[0].grey)


def test_fps_replaces_the_timing(walker):
    assert [frame.time_s for frame in read_recording(walker[0], fps=2)][:3] == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("odd.mkv", "-vf format=yuv444p,crop=317:239 -c:v libx264", (317, 239)),
        ("odd.avi", "-vf scale=317:239 -c:v mjpeg", (317, 239)),
        ("grey.mkv", "-pix_fmt gray -c:v ffv1", (320, 240)),
        ("ten-bit.mp4", "-pix_fmt yuv420p10le", (320, 240)),
        ("packed.avi", "-pix_fmt yuyv422 -c:v rawvideo", (320, 240)),
        ("bgr.avi", "-pix_fmt bgr24 -c:v rawvideo", (320, 240)),
        ("bottom-up.avi", "-vf vflip -pix_fmt bgr24 -c:v rawvideo -flipped_raw_rgb 1", (320, 240)),
        ("raw.h264", "-c copy", (320, 240)),
        ("b-frames.avi", "-c:v mpeg4 -bf 2", (320, 240)),
        ("late start 100%d.ts", "-c copy -output_ts_offset 5000 -f mpegts", (320, 240)),
        ("sound.mp4", "-f lavfi -i sine=d=2 -map 1 -map 0 -c:v copy", (320, 240)),
    ],
)
def test_formats(convert, name, options, size):
    recording = read_recording(convert(name, options))
    frames = list(recording)
    assert recording.fps == pytest.approx(15)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / 15, abs=0.002)
    assert {frame.size for frame in frames} == {size}
    assert_grey_matches_colour(frames[7])
    frames[7].colour()[:] = 0
    assert frames[7].colour().any()
    assert cv2.goodFeaturesToTrack(frames[7].grey, 10, 0.01, 5) is not None


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_agrees_with_opencv(walker, tmp_path, degrees):
    path = tmp_path / "phone.mp4"
    with av.open(walker[0]) as source, av.open(path, "w") as turned:
        stream = turned.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            turned.mux(packet)
    expected = cv2.VideoCapture(str(path)).read()[1]
    frames = list(read_recording(path))
    assert {frame.size for frame in frames} == {(320, 240) if degrees == 180 else (240, 320)}
    assert cv2.absdiff(frames[0].colour(), expected).mean() < 8
    assert_grey_matches_colour(frames[0])


@pytest.mark.parametrize("suffix", ["ts", "h264"])
def test_timestamps_that_restart_at_another_size(convert, tmp_path, suffix):
    parts = convert(f"a.{suffix}", "-c copy"), convert(f"b.{suffix}", "-s 160x90 -c:v libx264")
    joined = tmp_path / f"joined.{suffix}"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(read_recording(joined))
    assert [frame.size for frame in frames] == [(320, 240)] * 30 + [(160, 90)] * 30
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(60) / 15, abs=0.002)
    assert_grey_matches_colour(frames[-1])
    assert_grey_matches_colour(frames[0])


def test_a_variable_rate_is_kept(convert):
    path = convert("gap.mkv", r"-vf select=not(between(n\,10\,19)) -vsync vfr")
    assert list(read_recording(path))[10].time_s == pytest.approx(20 / 15, abs=0.002)


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.ts", "cut.h264"])
def test_a_truncated_file_yields_what_it_has(convert, name):
    path = convert(name, "-g 5" + " -movflags faststart" * name.endswith("mp4"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 10 < len(list(read_recording(path))) < 30


@pytest.mark.parametrize("name", ["hurt.mp4", "hurt.mkv", "hurt.ts", "hurt.avi"])
def test_reading_goes_on_past_damage(convert, walker, name, capfd):
    path = convert(name, "-g 5")
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 3000] = np.random.default_rng(0).bytes(3000)
    path.write_bytes(content)
    frames = list(read_recording(path))
    assert red_box(frames[-1].colour()) == pytest.approx(walker[1][-1], abs=3)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("missing.mp4", None, "no such file"),
        ("empty.mp4", b"", "not a video"),
        ("notes.mp4", b"shopping list\n" * 200, "not a video"),
        ("det.txt", b"1,-1,10,10,20,20,0.9\n" * 200, "video"),
        ("broken.jpg", b"\xff\xd8\xff" + bytes(500), "no picture"),
    ],
)
def test_an_unreadable_file_is_named_in_one_line(tmp_path, name, content, reason):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TandemError, match=f"^cannot read .*{name}: .*{reason}.*$"):
        read_recording(tmp_path / name)


def test_sound_alone_is_refused(convert):
    with pytest.raises(TandemError, match="no video"):
        read_recording(convert("song.wav", "-f lavfi -i sine=d=1"))


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(walker, fps):
    with pytest.raises(TandemError, match="fps must be"):
        read_recording(walker[0], fps=fps)


def test_a_folder_is_read_in_natural_order_past_clutter(tmp_path, capfd):
    for shade, name in enumerate(["img1.png", "IMG2.PNG", "img10.JPG", "Img011.bmp"]):
        cv2.imwrite(str(tmp_path / name), np.full((8, 12), 50 * shade, np.uint8))
    for clutter in ("._img1.png", "Thumbs.db", "img3.jpg"):
        (tmp_path / clutter).write_bytes(b"not a picture")
    (tmp_path / "img4.jpg").touch()
    (tmp_path / "img5.jpg").mkdir()
    frames = list(read_recording(tmp_path))
    assert [frame.grey[0, 0] for frame in frames] == [0, 50, 100, 150]
    assert frames[1].time_s == 1 / DEFAULT_FPS
    assert frames[1].colour().shape == (8, 12, 3)
    assert capfd.readouterr().err == ""


def test_exif_rotation_is_applied(tmp_path):
    image = np.zeros((16, 32, 3), np.uint8)
    image[:, :8] = 255
    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
    turn_clockwise = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(turn_clockwise) + 2) + turn_clockwise
    (tmp_path / "1.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    (frame,) = read_recording(tmp_path)
    assert frame.size == (16, 32)
    assert frame.grey[:8].min() > 200


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(TandemError, match="holds no images"):
        read_recording(tmp_path)


def test_pyav_is_loaded_only_for_video():
    check = "import sys, appliance.sources; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@given(st.lists(st.none() | st.floats(-1e6, 1e6) | st.floats(0, 20), min_size=1))
def test_times_rise_from_zero_whatever_the_stamps(stamps):
    times = list(map(Timeline(25).place, stamps))
    assert times[0] == 0
    assert all(0 < later - earlier <= MAX_GAP_S + 1e-6 for earlier, later in pairwise(times))
