import av
import numpy as np
import pytest

from common.errors import TandemError
from common.video import VideoWriter

ORANGE = (20, 130, 240)


def plain(width, height):
    return np.full((height, width, 3), ORANGE, np.uint8)


def write(path, images, fps=10):
    with VideoWriter(path, fps) as writer:
        for image in images:
            writer.write(image)


def pictures(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def test_the_file_is_what_browsers_play(tmp_path):
    path = tmp_path / "out.mp4"
    write(path, [plain(64, 48)] * 7, fps=29.97)
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt) == ("h264", "yuv420p")
        assert (stream.frames, float(stream.average_rate)) == (7, pytest.approx(29.97))
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("size", "even"), [((65, 47), (66, 48)), ((1, 1), (2, 2))])
def test_odd_sizes_keep_their_colour_to_the_edge(tmp_path, size, even):
    write(tmp_path / "out.mp4", [plain(*size)])
    (picture,) = pictures(tmp_path / "out.mp4")
    assert picture.shape == plain(*even).shape
    assert np.abs(picture.astype(int) - ORANGE).max() <= 5


def test_another_size_is_letterboxed(tmp_path):
    write(tmp_path / "out.mp4", [plain(128, 64), plain(400, 200)[:, 100:300]])
    second = pictures(tmp_path / "out.mp4")[1]
    assert second[:, :28].max() < 20
    assert second[:, 100:].max() < 20
    assert second[:, 36:92, 2].min() > 220


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        yield from [plain(64, 48)] * 60
        raise KeyboardInterrupt

    path = tmp_path / "out.mp4"
    path.write_bytes(b"yesterday's")
    with pytest.raises(KeyboardInterrupt):
        write(path, interrupted())
    with pytest.raises(TandemError, match="no pictures"):
        write(path, [])
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"yesterday's"


def test_a_full_disk_is_explained_and_leaves_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    noise = np.random.default_rng(0).integers(0, 256, (20, 480, 640, 3), np.uint8)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(TandemError, match=r"out\.mp4: file too large"):
            write(tmp_path / "out.mp4", noise)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "reason"), [("no/out.mp4", "no such file"), ("", "a folder")])
def test_a_bad_place_is_refused_before_any_picture(tmp_path, name, reason):
    with pytest.raises(TandemError, match=reason):
        VideoWriter(tmp_path / name, 10).__enter__()
