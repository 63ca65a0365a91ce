import json

import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from appliance.sources import read_recording
from common.errors import TandemError
from lab.fastforward import evaluation
from lab.fastforward.training import train_pace_agent
from tandem.commands.summarize import app
from tests.support.scenes import view, write_view

EVENT = (12, 18)


def run(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False).stdout


def summarize(out, *arguments):
    run("summarize", *arguments, "--out", out)
    return json.loads((out / "summary.json").read_text())


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    return [
        write_view(folder / "gate.mp4", view(30, [EVENT])),
        write_view(folder / "<b>yard.mp4", view(21, [EVENT], seed=1), size=(96, 160), fps=12.5),
    ]


@pytest.fixture
def intervals(tmp_path):
    (path := tmp_path / "events.csv").write_text("start_s,end_s\n12,17.96\n")
    return path


@pytest.mark.parametrize("coordination", ["none", "mffnet", "mffnet-dqn", "dmvf"])
def test_unlike_files_become_a_summary_of_the_event(videos, tmp_path, coordination):
    views = summarize(tmp_path, *videos, "--coordination", coordination)["views"]
    assert [each["frames"] for each in views] == [750, 263]
    kept_s = [(number - 1) / each["fps"] for each in views for number in each["kept"]]
    assert EVENT[0] <= min(kept_s) < EVENT[0] + 1.6
    assert EVENT[1] - 1 < max(kept_s) < EVENT[1]
    for each in views:
        assert each["processed"][0] == 1
        assert len(each["processed"]) < each["frames"] / 8
    pictures = [frame.colour() for frame in read_recording(tmp_path / "summary.mp4")]
    assert len(pictures) == len(kept_s) <= 250
    assert all(((each[..., 2] > 180) & (each[..., 0] < 80)).any() for each in pictures)


def test_a_summary_of_nothing_replaces_an_earlier_one(videos, tmp_path):
    assert summarize(tmp_path, videos[0])["cards"]
    report = summarize(tmp_path, write_view(tmp_path / "quiet.mp4", view(8, [])))
    assert report["views"][0]["kept"] == report["cards"] == []
    assert not list((tmp_path / "stills").iterdir())
    assert len(list(read_recording(tmp_path / "summary.mp4"))) == 1


def test_a_scene_that_is_always_busy_is_sped_up(tmp_path):
    busy = write_view(tmp_path / "busy.mp4", view(12, [(0, 12)]))
    assert 3.5 < summarize(tmp_path, busy)["summary_s"] <= 4
    kept = summarize(tmp_path, busy, "--length", 1)["views"][0]["kept"]
    assert len(kept) <= 25
    assert kept[0] < 25 < 275 < kept[-1]


def test_the_storyboard_plays_from_a_card(videos, tmp_path, program):
    cards = summarize(tmp_path, *videos, "--coordination", "none")["cards"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto((tmp_path / "storyboard.html").as_uri())
        expect(page.get_by_role("link")).to_have_count(len(cards))
        expect(page.get_by_role("list")).to_contain_text("<b>yard")
        page.wait_for_function("[...document.images].every((each) => each.naturalWidth)")
        page.get_by_role("link").last.click()
        page.wait_for_function("document.querySelector('video').played.length")
        began_s = page.evaluate("document.querySelector('video').played.start(0)")
    assert began_s == pytest.approx(cards[-1]["position_s"], abs=0.1)


def test_bad_input_is_named_and_nothing_is_lost(videos, tmp_path):
    summarize(tmp_path, videos[0])
    before = (tmp_path / "summary.mp4").read_bytes()
    for arguments, complaint in (
        ([tmp_path / "summary.mp4"], "would replace"),
        ([videos[0], tmp_path / "missing.mp4"], "missing.mp4"),
        ([tmp_path / "summary.json"], "summary.json"),
        ([videos[0], "--rest", "nan"], "--rest must be"),
        ([videos[0]] * 65, "from 1 to 64"),
    ):
        with pytest.raises(TandemError, match=complaint):
            summarize(tmp_path, *arguments)
    assert (tmp_path / "summary.mp4").read_bytes() == before


def test_a_trained_agent_and_controller_can_be_used(videos, intervals, tmp_path):
    agent, controller = tmp_path / "agent.onnx", tmp_path / "controller.onnx"
    assert train_pace_agent(videos[:1], agent, intervals=intervals, looks=80).important_share == 0.2
    labelled = [*videos, "--intervals", intervals]
    run("fastforward", "train-controller", *labelled, "--choices", 100, "--out", controller)
    own = ["--agent", agent, "--coordination", "mffnet-dqn", "--controller", controller]
    assert summarize(tmp_path, *videos, *own)["cards"]


@pytest.fixture
def embedded(monkeypatch):
    """The pictures given to a cheap embedding that stands in for ResNet-18."""
    pictures = []

    class Means:
        def embed(self, image):
            pictures.append(image.shape)
            return image.mean((0, 1))

    monkeypatch.setattr("models.embedding.load_embedding", lambda _: Means())
    return pictures


def test_a_summary_is_timed_against_one_embedding_of_every_frame(videos, embedded):
    assert "Ratio: " in run("fastforward", "speed", videos[1])
    assert len(embedded) == 263


@pytest.mark.usefixtures("embedded")
def test_the_evaluation_says_what_it_leaves_out(videos, intervals, tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "has_scikit_learn", lambda: False)
    monkeypatch.setattr(evaluation, "RESTS_S", (1, 8))
    monkeypatch.setattr("lab.fastforward.baselines.CHUNK", 100)
    out = tmp_path / "figures.json"
    text = run("fastforward", "evaluate", videos[0], "--intervals", intervals, "--out", out)
    rows = {row["method"]: row for row in json.loads(out.read_text())["methods"]}
    assert "need scikit-learn" in text
    assert "Spectral clustering" not in rows
    assert rows["SMRS"]["processing_rate"] == 1
    assert rows["MFFNet"]["view_aware"] > 1.5 * rows["Random"]["view_aware"]
