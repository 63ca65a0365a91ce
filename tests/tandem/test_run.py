import json

import pytest

from appliance.sources import read_recording
from tests.support.commands import tandem, write_labelled_clip
from tests.support.graphs import write_blob_detector

REPLAY = ("run", "video.mp4", "--detections", "det.txt")


@pytest.fixture
def clip(tmp_path):
    return write_labelled_clip(tmp_path)


def accuracy(clip):
    return float(tandem("score", "out.txt", ".", cwd=clip).stdout.split()[2])


def test_a_run_repeats_and_shows_nothing_before_its_first_answer(clip):
    outputs = []
    for _ in range(2):
        tandem(*REPLAY, "--edge-delay", 0.2, "--out", "out.txt", "--stats", "s.json", cwd=clip)
        outputs.append((clip / "out.txt").read_text())
    stats = json.loads((clip / "s.json").read_text())
    assert outputs[0] == outputs[1]
    assert outputs[0].startswith("4,1,")
    assert outputs[0].endswith(",0.950,1,-1,-1\n")
    assert (stats["frames"], stats["keyframes"][0]) == (60, 1)
    assert min(stats["uplink_bytes"], stats["tracking_ms"]) > 0
    assert accuracy(clip) > 0.8


def test_a_line_prints_its_counts_and_lists_its_crossings(clip):
    outputs = ("--out", "out.txt", "--stats", "s.json")
    result = tandem(*REPLAY, "--edge-delay", 0.2, "--line", "160,240,160,0", *outputs, cwd=clip)
    stats = json.loads((clip / "s.json").read_text())
    assert result.stdout.splitlines()[1:] == [
        "Line 160,240,160,0",
        "  forward      1  person 1",
        "  backward     1  person 1",
    ]
    assert [crossing.pop("frame") for crossing in stats["crossings"]] == pytest.approx(
        [16, 46], abs=1
    )
    assert stats["crossings"] == [
        {"id": 1, "class": "person", "direction": direction, "line": "160,240,160,0"}
        for direction in ("forward", "backward")
    ]
    assert [minute["quality"] for minute in stats["minutes"]] == ["good"]


def test_the_counting_benchmark_sets_counts_beside_the_labels(clip):
    detector = write_blob_detector(clip / "blob.onnx")
    arguments = ("--line", "160,240,160,0", "--detector", detector)
    output = tandem("counting", "bench", ".", *arguments, cwd=clip).stdout
    rows = [[cell.strip() for cell in line.split("│")[1:-1]] for line in output.splitlines()]
    forward = next(row for row in rows if "forward" in row)
    assert forward[2:6] == ["1", "1", "1", "0"]  # labels, det.txt, detector, and in the dark
    assert next(row for row in rows if "Mark" in row)[5].startswith("degraded")
    idf1, hota, switches = map(float, [row for row in rows if row][-1][1:])
    assert (min(idf1, hota) > 0.7, switches) == (True, 0)


def test_blocking_detection_is_the_detectors_answer(clip):
    tandem(
        *REPLAY, "--policy", "detect", "--blocking", "--edge-delay", 1, "--out", "out.txt", cwd=clip
    )
    assert accuracy(clip) == 1


def test_a_real_detector_and_a_rendered_video(clip):
    detector = write_blob_detector(clip / "blob.onnx")
    outputs = ("--out", "out.txt", "--stats", "s.json", "--render", "seen.mp4")
    tandem("run", "video.mp4", "--detector", detector, "--edge-delay", 0.1, *outputs, cwd=clip)
    assert accuracy(clip) > 0.6
    assert json.loads((clip / "s.json").read_text())["detection_ms"] > 0
    assert sum(1 for _ in read_recording(clip / "seen.mp4")) == 60


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("--alpha", "0"), "alpha"),
        (("--policy", "interval:0"), "unknown policy 'interval:0'"),
        (("--classes", "persn"), "unknown class 'persn'"),
        (("--edge-delay", "nan"), "--edge-delay"),
        (("--line", "1,2,3"), "--line takes four numbers"),
        (("--out", "det.txt"), "det.txt is named twice"),
        (("--stats", "nowhere/s.json"), "cannot write nowhere/s.json"),
    ],
)
def test_bad_options_get_one_line_and_lose_nothing(clip, arguments, complaint):
    before = {file: file.read_bytes() for file in clip.iterdir()}
    result = tandem(*REPLAY, *arguments, cwd=clip)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert {file: file.read_bytes() for file in clip.iterdir()} == before
