"""The authority, the files that hold secrets, and a camera that has lost the time or the edge."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from common.errors import TandemError
from common.files import write_private
from common.link import Link
from common.settings import CameraSettings, DashboardSettings
from common.settings.broker import SiteBrokerSettings
from dashboard.server import serve
from edge.trust.broker import Broker
from edge.trust.certificates import Authority, own_names
from edge.trust.keys import Keys
from tests.support.brokers import HOST, wait_until
from tests.support.sites import SecureSite


def set_up(folder):
    return Keys(folder).set_up(SiteBrokerSettings(data_folder=folder, host=HOST))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_setting_up_again_changes_nothing_and_mends_what_can_be_remade(tmp_path):
    keys = Keys(tmp_path)
    set_up(tmp_path)
    before = contents(tmp_path)
    set_up(tmp_path)
    assert contents(tmp_path) == before
    keys.authority.unlink()
    keys.server("broker").write_text("")
    set_up(tmp_path)
    after = contents(tmp_path)
    assert [file for file in before if after[file] != before[file]] == [keys.server("broker")]
    assert after[keys.server("broker")]


def test_the_authority_is_never_replaced_unasked(tmp_path):
    set_up(tmp_path)
    Keys(tmp_path).authority_key.write_text("")
    with pytest.raises(TandemError, match="damaged; restore it"):
        set_up(tmp_path)
    Keys(tmp_path).authority_key.unlink()
    with pytest.raises(TandemError, match="join every camera again"):
        set_up(tmp_path)


def test_a_new_address_renews_the_certificates(tmp_path):
    authority, keys = set_up(tmp_path), Keys(tmp_path)
    renewed = [keys.renew(authority, addresses) for addresses in (["10.0.0.2"], ["10.0.0.2"], [])]
    assert renewed == [True, False, False]


def test_a_browser_that_trusts_the_authority_believes_it_about_no_website():
    authority = Authority.create()
    roots = Store([x509.load_pem_x509_certificate(authority.public_pem.encode())])

    def verify(name):
        pem = authority.issue("dashboard", [x509.DNSName(name)], datetime.now(UTC))
        verifier = PolicyBuilder().store(roots).build_server_verifier(x509.DNSName(name))
        return verifier.verify(x509.load_pem_x509_certificate(pem.encode()), [])

    assert verify("edge.local")
    with pytest.raises(VerificationError, match="name constraint"):
        verify("bank.example")


@pytest.mark.parametrize("behind_days", [3, 200, -800])
def test_a_camera_connects_whatever_its_clock_says(program, tmp_path, behind_days):
    program("mosquitto")
    site = SecureSite(tmp_path)
    broker = Broker(site.settings)
    edges_time = datetime.now(UTC) + timedelta(days=behind_days)
    certificate = site.authority.issue("broker", own_names([]), edges_time)
    write_private(site.keys.server("broker"), certificate)
    with broker, Link(site.service("edge")) as link:
        wait_until(lambda: link.connected)
    assert site.keys.server("broker").read_text() == certificate


def test_a_camera_follows_the_edge_to_a_new_address(program, tmp_path):
    program("mosquitto")
    apart = [program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*apart, "true"], check=False).returncode:
        pytest.skip("this system lends no network namespace")
    script = [sys.executable, "-m", "tests.support.moving_edge", program("ip"), tmp_path]
    subprocess.run([*apart, *script], cwd=Path(__file__).parents[3], check=True)


def test_the_dashboard_never_serves_the_network_without_https(tmp_path):
    with pytest.raises(TandemError, match="only over HTTPS"):
        serve(DashboardSettings(data_folder=tmp_path, host="0.0.0.0"))


def test_a_login_file_reads_after_windows_has_saved_it_and_a_bad_one_is_named(tmp_path):
    set_up(tmp_path)
    login, file = tmp_path / "login.json", tmp_path / "camera.toml"
    file.write_text('name = "a"\nsource = "usb:0"\n[broker]\nlogin = "login.json"\nhost = "edge"')
    with pytest.raises(TandemError, match=r"cannot read the login .*login\.json"):
        CameraSettings.read(file)
    text = Keys(tmp_path).login("edge").read_text()
    login.write_text("\ufeff" + text.replace("\n", "\r\n"))
    broker = CameraSettings.read(file).broker
    assert (broker.host, broker.port, broker.username) == ("edge", 8884, "edge")
    login.write_text(text.replace("MII", "???"))
    with pytest.raises(TandemError, match="not a login: authority") as refusal:
        CameraSettings.read(file)
    assert broker.password.get_secret_value() not in f"{refusal.value} {broker!r}"
