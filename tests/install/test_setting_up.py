"""The installer's decisions. No real camera takes part."""

import re
import tomllib

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from common.errors import TandemError
from tandem.installation.files import changed, instance_for
from tandem.installation.finding import attached_cameras, picture_size
from tests.support.clips import write_walker_clip

LISTING = """Available cameras
-----------------
0 : imx708 [4608x2592 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx708@1a)
    Modes: 'SRGGB10_CSI2P' : 1536x864 [120.13 fps - (768, 432)/3072x1728 crop]
1 : imx219 [3280x2464 10-bit RGGB] (/base/soc/i2c0mux/i2c@0/imx219@10)
"""


def test_each_attached_camera_is_offered_once_however_it_was_written(tmp_path, monkeypatch):
    (tmp_path / "rpicam-vid").write_text(f'#!/bin/sh\necho "{LISTING}"')
    (tmp_path / "rpicam-vid").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (links := tmp_path / "v4l/by-path").mkdir(parents=True)
    usb = links / "platform-xhci-usb-0:1.1:1.0-video-index0"
    others = "platform-xhci-usb-0:1.1:1.0-video-index1", "platform-bcm2835-isp-video-index0"
    for number, name in enumerate((usb.name, *others)):
        (links / name).symlink_to(f"../../video{number}")

    first, second = "picamera?camera=0", "picamera?camera=1"
    assert attached_cameras([], tmp_path) == [first, second, str(usb)]
    assert attached_cameras(["PiCamera?size=640x480", "usb:0"], tmp_path) == [second]
    assert attached_cameras([second, f"{usb}?size=640x480", "rtsp://a/b"], tmp_path) == [first]


def test_a_source_gives_a_picture_or_the_reason(tmp_path):
    write_walker_clip(tmp_path / "clip.mp4", frames=3)
    assert picture_size(str(tmp_path / "clip.mp4")) == (320, 240)
    with pytest.raises(TandemError, match="plugged in"):
        picture_size("usb:999")


@given(st.lists(st.text(min_size=1, max_size=64), unique=True, max_size=8))
def test_every_name_gets_a_plain_unit_of_its_own_and_keeps_it(names):
    taken = {}
    for name in names:
        instance = instance_for(name, taken)
        assert re.fullmatch("[a-z0-9][a-z0-9-]{0,70}", instance)
        assert instance not in taken
        taken[instance] = name
    assert [instance_for(name, taken) for name in names] == list(taken)


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_a_changed_setting_reads_back_and_the_rest_stays(text):
    old = '# mine\ndetector_kind = "zoo"\n\n[broker]\nport = 1 # odd\n'
    new = changed(tomlkit.parse(old), {"detector": text, "detector_kind": None})
    assert tomllib.loads(new) == {"detector": text, "broker": {"port": 1}}
    assert new.startswith("# mine\n")
    assert new.endswith("port = 1 # odd\n")
