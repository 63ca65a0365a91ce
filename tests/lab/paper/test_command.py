import base64
import re
import shutil
from xml.etree import ElementTree

import pytest
import typer
from typer.testing import CliRunner

from common.errors import TandemError
from tandem.commands.paper import app
from tests.support.clips import write_walker_clip


def paper(*arguments):
    command = typer.Typer()
    command.add_typer(app)
    return CliRunner().invoke(command, ["paper", *map(str, arguments)], catch_exceptions=False)


def test_a_tiny_run_writes_a_whole_report(clip_folder, tmp_path):
    out = tmp_path / "report.html"
    result = paper(clip_folder, "--out", out, "--seeds", 2, "--episodes", 2)
    assert result.exit_code == 0
    page = out.read_text(encoding="utf-8")

    assert re.findall(r'<figure id="figure-(\d+)"', page) == [str(n) for n in range(6, 16)]
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(address.startswith(("data:", "#")) for address in addresses)
    drawings = [base64.b64decode(a.partition(",")[2]) for a in addresses if "base64" in a]
    assert [ElementTree.fromstring(drawing).tag[-3:] for drawing in drawings] == ["svg"] * 10

    verdicts = dict(re.findall(r"<td>([^<]+)</td>\s*<td><b[^>]*>([^<]+)", page))
    assert set(verdicts.values()) == {"Reproduced", "Not reproduced"}
    assert verdicts["EDw/oT has the highest accuracy and handling delay."] == "Reproduced"
    reproduced = list(verdicts.values()).count("Reproduced")
    assert f"{reproduced} of {len(verdicts)} claims reproduced" in result.output
    assert "unfinished policies" in page
    assert "walker &lt;b&gt;" in page


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "gt.txt").unlink(), "has no gt.txt"),
        (lambda folder: (folder / "gt.txt").write_text("999,1,0,0,9,9"), "no labels in frames"),
        (lambda folder: (folder / "det.txt").write_text("1,-1,0,0,9,9,0.6"), "no score over 0.8"),
        (lambda folder: (folder / "video.mp4").write_text("words"), "cannot read"),
        (lambda folder: write_walker_clip(folder / "video.mp4", frames=3), "has 3 frames"),
    ],
)
def test_a_bad_clip_is_named_and_the_old_report_kept(clip_folder, tmp_path, damage, cause):
    folder, out = shutil.copytree(clip_folder, tmp_path / "clip"), tmp_path / "report.html"
    out.write_text("old")
    damage(folder)
    with pytest.raises(TandemError, match=cause):
        paper(folder, "--out", out)
    assert out.read_text() == "old"


@pytest.mark.parametrize(("name", "cause"), [("gt.txt", "overwritten"), ("no/r.html", "write")])
def test_a_bad_destination_is_refused_before_training(clip_folder, name, cause):
    with pytest.raises(TandemError, match=cause):
        paper(clip_folder, "--out", clip_folder / name, "--episodes", 10_000)
