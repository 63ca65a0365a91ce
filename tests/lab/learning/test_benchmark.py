from typer.testing import CliRunner

from appliance.learning import lesson
from lab.learning import benchmark
from tandem.commands.learning import app
from tests.support.commands import write_labelled_clip


def test_the_command_reports_each_seed_and_the_margins(tmp_path, monkeypatch):
    monkeypatch.setattr(benchmark, "FRAMES_IN_A_ROUND", 20)
    monkeypatch.setattr(lesson, "STEPS", 5)
    clips = str(write_labelled_clip(tmp_path, frames=30))
    options = ["--seeds", "2", "--rounds", "1", "--start", "untrained"]
    lines = CliRunner().invoke(app, ["learning", "bench", clips, *options]).stdout.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["seed", "0", "1"]
    assert lines[4].startswith("federated less individual: ")


def test_the_margin_is_a_t_interval():
    assert benchmark.margin([-1, 1, 3]) == "+1.000 ± 4.968, ahead in 2 of 3 seeds"
