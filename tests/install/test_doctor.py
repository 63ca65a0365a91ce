"""The doctor against Tandem's real broker. Sensors are files that the tests write."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from common.settings import BrokerSettings, ServerSettings
from edge.trust.broker import Broker
from edge.trust.certificates import LIFE, Authority, own_names
from edge.trust.keys import Keys
from tandem.doctor import checks, machine
from tandem.doctor.findings import Verdict
from tandem.supervised import NO_BROKER, NO_FRAMES
from tests.support.brokers import free_port
from tests.support.clips import write_walker_clip
from tests.support.commands import tandem
from tests.support.graphs import write_blob_detector
from tests.support.sites import SecureSite

OK, WARNING, FAULT = Verdict.OK, Verdict.WARNING, Verdict.FAULT


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    program("mosquitto")
    site = SecureSite(tmp_path_factory.mktemp("site"))
    with Broker(site.settings):
        yield site


def test_the_command_passes_what_works_and_fails_on_one_fault(site, tmp_path):
    write_walker_clip(tmp_path / "clip.mp4", frames=3)
    write_blob_detector(tmp_path / "blob.onnx")
    login = f"broker.login = {json.dumps(str(site.keys.login('edge')))}\n"
    (tmp_path / "camera.toml").write_text(f'name = "Gate"\nsource = "clip.mp4"\n{login}')
    edge = f'data_folder = "{site.settings.data_folder}"\ndetector = "blob.onnx"\n{login}'
    (tmp_path / "edge.toml").write_text(edge)
    (tmp_path / "worker.toml").write_text(f'name = "Spare"\ndetector = "clip.mp4"\n{login}')

    well = tandem("doctor", "--camera=camera.toml", "--edge=edge.toml", cwd=tmp_path)
    assert (well.returncode, well.stderr) == (0, ""), well.stdout
    for subject in "camera", "broker", "certificates", "clock", "disk", "temperature", "detector":
        assert f" {subject} " in well.stdout
    ill = tandem("doctor", "--worker=worker.toml", cwd=tmp_path)
    assert ill.returncode == 1
    assert "FAULT    detector      cannot load" in ill.stdout


@pytest.mark.parametrize(
    ("change", "subject", "cause"),
    [
        (lambda: {"port": free_port()}, "broker", "cannot reach"),
        (lambda: {"password": "old"}, "broker", "refuses the login"),
        (lambda: {"authority": Authority.create().public_pem}, "certificates", "another site"),
    ],
)
def test_the_ways_of_not_reaching_the_broker_are_told_apart(site, change, subject, cause):
    found = next(checks.check_broker(BrokerSettings(login=site.keys.login("edge"), **change())))
    assert (found.subject, found.verdict) == (subject, FAULT)
    assert cause in found.text
    assert found.mend


@pytest.mark.parametrize(("days", "verdict"), [(100, OK), (10, WARNING), (-1, FAULT)])
def test_a_certificate_that_is_not_being_renewed(site, tmp_path, days, verdict):
    shutil.copytree(site.keys.folder, (keys := Keys(tmp_path)).folder)
    issued = datetime.now(UTC) - LIFE + timedelta(days=days)
    keys.server("broker").write_text(site.authority.issue("broker", own_names([]), issued))
    keys.server("dashboard").write_text("rubbish")
    assert [each.verdict for each in checks.check_own_certificates(tmp_path)] == [verdict, FAULT]


def test_a_running_camera_is_asked_and_its_device_left_alone():
    assert checks.check_camera("usb:999", NO_BROKER).verdict is OK
    assert checks.check_camera("usb:999", f"{NO_FRAMES}it froze").text.endswith("it froze")
    assert "plugged in" in checks.check_camera("usb:999", None).text


def test_heat_and_a_weak_supply(tmp_path):
    (sensor := tmp_path / "hwmon0").mkdir()
    assert machine.check_temperature(tmp_path).verdict is Verdict.UNKNOWN
    for name, value, verdict in [
        ("in0_lcrit_alarm", 0, Verdict.UNKNOWN),
        ("temp1_input", 51_600, OK),
        ("temp1_input", 82_000, WARNING),
        ("in0_lcrit_alarm", 1, FAULT),
    ]:
        (sensor / name).write_text(f"{value}\n")
        assert machine.check_temperature(tmp_path).verdict is verdict


@pytest.mark.parametrize(("free", "verdict"), [(5e9, OK), (5e8, WARNING), (5e7, FAULT)])
def test_a_filling_disk(tmp_path, monkeypatch, free, verdict):
    usage = shutil.disk_usage(tmp_path)._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert machine.check_disk(tmp_path / "not/made/yet").verdict is verdict


def test_only_the_edge_needs_a_right_clock(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [machine.check_clock(is_edge).verdict for is_edge in (False, True)] == [OK, WARNING]
    monkeypatch.setattr(machine.time, "time", lambda: 0)
    assert machine.check_clock(is_edge=True).verdict is FAULT
    (tmp_path / "timedatectl").write_text("#!/bin/sh\necho yes")
    (tmp_path / "timedatectl").chmod(0o755)
    assert machine.check_clock(is_edge=True).verdict is OK


def test_a_broker_left_on_the_old_database_is_a_fault():
    old, new = ServerSettings(), ServerSettings(database="postgresql://tandem:secret@db/tandem")
    assert checks.check_one_store({"broker.toml": new, "edge.toml": new}).verdict is OK
    found = checks.check_one_store({"broker.toml": old, "edge.toml": new})
    assert found.verdict is FAULT
    assert "secret" not in str(found)
