import re
from pathlib import Path

import pytest

from common.controls import Controls
from common.errors import TandemError
from common.settings import (
    BrokerSettings,
    CameraSettings,
    DashboardSettings,
    EdgeSettings,
    WorkerSettings,
)
from common.settings.broker import SiteBrokerSettings
from common.settings.home_assistant import HomeAssistantSettings
from common.settings.learning import LearningSettings
from common.settings.summaries import SummarySettings

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "settings.md").read_text()
CAMERA = 'name = "入口"\nsource = "rtsp://me:s3cret@camera/live"\n'


def read(folder, content, kind=CameraSettings):
    file = folder / "settings.toml"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return kind.read(file)


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    text = CAMERA + "crop = [0, 0, 0.5, 1]\n[controls]\nalpha = 2\nclasses = ['Car']\n"
    settings = read(tmp_path, "\ufeff" + text.replace("\n", "\r\n"))
    assert settings == read(tmp_path, text)
    assert (settings.controls.alpha, settings.controls.classes) == (2, ("car",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "name: missing"),
        (CAMERA + "fsp = 10", "fsp: unknown setting"),
        (CAMERA + "fps = '10'", "fps: Input should be a valid number"),
        (CAMERA + "fps = nan", "fps: "),
        (CAMERA + "[broker]\nport = true", "broker.port"),
        (CAMERA + "[broker]\nhost = 'mqtt://me:s3cret@edge'", "broker.host: give only"),
        (CAMERA + "[broker]\nhost = 'edge..local'", "broker.host"),
        (CAMERA + "[broker]\npassword = ['s3cret']", "broker.password"),
        (CAMERA + "[broker]\npassword = 's3cret'", "broker: a password needs a username"),
        (CAMERA + "[controls]\nalpha = 0", "controls.alpha"),
        (CAMERA + "[controls]\nclasses = ['persn']", "person"),
        (CAMERA + "fps = ", "not valid TOML"),
        pytest.param(CAMERA + "crop = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param(CAMERA + "fps = " + "9" * 5000, "not valid TOML", id="long"),
        pytest.param(CAMERA.encode("utf-16"), "not UTF-8", id="utf-16"),
        pytest.param("#" * 2**21, "too large", id="large"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it_and_no_password(tmp_path, content, cause):
    with pytest.raises(TandemError, match=cause) as refusal:
        read(tmp_path, content)
    assert "settings.toml" in str(refusal.value)
    assert not re.search("\n|s3cret", str(refusal.value))


def test_printing_the_settings_shows_no_password(tmp_path):
    account = "broker = {username = 'me', password = 's3cret'}"
    assert "s3cret" not in repr(read(tmp_path, CAMERA + account))


def test_the_log_level_may_be_in_capitals(tmp_path):
    assert read(tmp_path, CAMERA + "log_level = 'DEBUG'").log_level == "debug"


def test_the_data_folder_is_relative_to_the_file(tmp_path):
    assert read(tmp_path, "data_folder = 'data'", EdgeSettings).data_folder == tmp_path / "data"


@pytest.mark.parametrize(
    ("kind", "page"),
    [
        (BrokerSettings, "settings.md"),
        (Controls, "settings.md"),
        (CameraSettings, "settings.md"),
        (EdgeSettings, "settings.md"),
        (WorkerSettings, "settings.md"),
        (DashboardSettings, "settings.md"),
        (SiteBrokerSettings, "settings.md"),
        (LearningSettings, "learning.md"),
        (SummarySettings, "live-summaries.md"),
        (HomeAssistantSettings, "home-assistant.md"),
    ],
)
def test_each_setting_is_described_and_in_the_manual(kind, page):
    for name, field in kind.model_fields.items():
        assert field.description
        assert re.search(rf"`\[?{name}\]?`", (DOCS / page).read_text()), name


def test_the_manuals_examples_are_valid(tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    for text, kind in zip(examples, [CameraSettings, EdgeSettings], strict=True):
        assert read(tmp_path, text, kind).model_fields_set
