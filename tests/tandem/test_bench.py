import json
import re
import subprocess
import sys

import pytest
import typer

from lab.bench.comparison import Comparison, report
from lab.bench.peers import ENVIRONMENT
from lab.bench.plots import plots
from lab.bench.tracking import CEILING, HOLD, OURS, PAPER
from lab.bench.uplink import compression_loss
from lab.clips import load_labelled
from models.detectors import load_detector
from tandem import cli
from tests.support.commands import tandem, write_labelled_clip
from tests.support.graphs import write_blob_detector


def test_every_command_is_listed(tmp_path):
    listing = tandem("--help", cwd=tmp_path).stdout
    commands = typer.main.get_command(cli.app).commands
    shown = [name for name, command in commands.items() if not command.hidden]
    assert sorted(re.findall(r"^  (\w[\w-]*)  ", listing, re.MULTILINE)) == sorted(shown)


def test_the_list_of_commands_loads_no_heavy_library():
    script = "import sys, tandem.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pydantic", "cv2", "sqlalchemy", "rich.console"} & set(loaded)


def test_a_machine_without_a_detector_is_measured_and_fetches_nothing(tmp_path):
    done = tandem("bench", "--seconds=1", cwd=tmp_path)
    assert re.search(r"can carry [1-9]\d* such frames a second: \d+ such camera", done.stdout)
    assert "No detector is here" in done.stdout
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]


def test_a_folder_without_clips_is_refused_before_anything_is_measured(tmp_path):
    done = tandem("bench", ".", cwd=tmp_path)
    assert "holds no folder with video.mp4" in done.stderr
    assert not done.stdout


def test_the_comparison_ranks_the_methods_and_weighs_the_uplink(tmp_path):
    comparison = Comparison()
    comparison.add(
        load_labelled(write_labelled_clip(tmp_path)), tmp_path / "video.mp4", peers=False
    )
    hold, paper, ours = (comparison.point(method, 0.2, 1) for method in (HOLD, PAPER, OURS))
    assert hold.mean.accuracy < paper.mean.accuracy < ours.mean.accuracy
    assert comparison.point(CEILING, 0, "all").mean.accuracy == pytest.approx(1)
    often = comparison.point(OURS, 0.2, 5)
    assert often.uplink_bytes_per_s == pytest.approx(5 * ours.uplink_bytes_per_s)
    stored_bytes_per_s = (tmp_path / "video.mp4").stat().st_size / 4  # at CRF 20
    assert stored_bytes_per_s / 3 < comparison.h264_bytes_per_s < stored_bytes_per_s
    assert any(f"others is {PAPER}" in part for part in report(comparison))
    for _, figure in plots(comparison):
        assert {OURS, PAPER} <= {line.get_label() for line in figure.axes[2].lines}


def test_only_the_second_run_of_the_compression_check_sees_a_jpeg(tmp_path):
    write_blob_detector(model := tmp_path / "blob.onnx")
    detector, seen = load_detector(str(model)), []

    def detect(image):
        seen.append(image)
        return detector.detect(image)

    folder = write_labelled_clip(tmp_path, frames=15)
    assert min(compression_loss(folder, detect)) > 0.5
    whole, sent = seen
    assert 0 < abs(whole.astype(int) - sent).mean() < 10


@pytest.mark.soak
@pytest.mark.timeout(1200)
def test_the_peers_beat_holding_the_last_answer(tmp_path):
    if not ENVIRONMENT.exists():
        subprocess.run(["make", "peers"], cwd=ENVIRONMENT.parents[1], check=True)
    write_labelled_clip(tmp_path)
    done = tandem("bench", ".", "--seconds=1", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (clip,) = json.loads((tmp_path / "comparison/results.json").read_text())
    at_five = (row for row in clip["results"] if (row["round_trip_s"], row["setting"]) == (0.2, 5))
    accuracy = {row["method"]: row["accuracy"] for row in at_five}
    for peer in "Norfair", "ByteTrack", "KCF", "MedianFlow":
        assert accuracy[peer] > accuracy[HOLD] + 0.1
    assert len(list(tmp_path.glob("comparison/*.png"))) == 2
