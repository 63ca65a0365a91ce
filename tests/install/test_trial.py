"""The life of a site, from install.sh to --purge, on two machines with a real systemd.

The tests are its chapters, and run in order. They need root, debootstrap, systemd-container and
qemu-user-static. The cameras play a clip, the detector is a small generated one, and no GPU is
present.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import time

import pytest

from tests.install import images
from tests.install.containers import Machine, cable, emulated, run
from tests.support.brokers import wait_until
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector

pytestmark = [pytest.mark.soak, pytest.mark.timeout(600)]

INSTALL = "/root/tandem/install.sh"
AS_EDGE = "runuser -u tandem -- tandem"
DASHBOARD = "/etc/tandem/dashboard.toml"
CAMERAS = ["Front gate", 'Café "süd"']
FETCH = """
import ssl, sys, urllib.request as web
trust = ssl.create_default_context(cafile="/var/lib/tandem/keys/authority.crt")
asking = web.Request("https://127.0.0.1:8443" + sys.argv[1], headers={"Authorization": sys.argv[2]})
print(web.urlopen(asking, context=trust, timeout=10).read().decode())
"""
MIGRATION = """
from alembic import op
revision, down_revision = {!r}, {!r}
def upgrade():
    op.execute({!r})
"""


class Site:
    def __init__(self, pc, pi):
        self.pc, self.pi = pc, pi
        self.token = None

    def invite(self, name, role="camera"):
        invite = f"{AS_EDGE} site invite {DASHBOARD} {shlex.quote(name)} --role {role} --code-only"
        return self.pc(f"{invite} 2>/dev/null")

    def api(self, path):
        done = self.pc.attempt(shlex.join(["python3", "-c", FETCH, path, f"Bearer {self.token}"]))
        return json.loads(done.stdout) if done.returncode == 0 else None

    def sql(self, statement):
        code = f"import sqlite3; print(*sqlite3.connect('tandem.db').execute({statement!r}))"
        return self.pc(f"cd /var/lib/tandem; runuser -u tandem -- python3 -c {shlex.quote(code)}")

    def frames(self, name):
        """How many frames it has taken, if the dashboard shows it tracking the walker."""
        time.sleep(0.5)
        cameras = self.api("/api/cameras") or []
        status = next((each["status"] for each in cameras if each["name"] == name), None)
        return status and status["objects"] == 1 and status["frames"]

    def see_frames(self, names=CAMERAS, timeout_s=120):
        for name in names:
            first = wait_until(lambda name=name: self.frames(name), timeout_s)
            wait_until(lambda name=name, first=first: (self.frames(name) or 0) > first, timeout_s)

    def add_migration(self, name, statement):
        last = self.sql("SELECT * FROM alembic_version").split("'")[1]
        file = self.pc.root / f"root/tandem/migrations/versions/{name}.py"
        file.write_text(MIGRATION.format(name, last, statement))


@pytest.fixture(scope="module")
def supplies(tmp_path_factory, program):
    """What is copied onto each machine: this working tree, a clip and a detector."""
    if os.geteuid() != 0:
        pytest.skip("containers need root")
    for name in "debootstrap", "systemd-nspawn", "qemu-aarch64-static":
        program(name)
    folder = tmp_path_factory.mktemp("supplies")
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=images.REPOSITORY)
    for name in listed.split("\0"):
        if (file := images.REPOSITORY / name).is_file():
            (copy := folder / "root/tandem" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    (folder / "srv").mkdir()
    write_walker_clip(folder / "srv/walker.mp4", fps=5)
    write_blob_detector(folder / "root/blob.onnx")
    return folder


@pytest.fixture(scope="module")
def site(supplies, tmp_path_factory):
    folder, image, wheels = tmp_path_factory.mktemp("trial"), images.bookworm(), images.wheels()
    with (
        cable("10.77.0.1", "10.77.0.2") as (near, far),
        Machine(image, folder / "pc", near, wheels) as pc,
        Machine(image, folder / "pi", far, wheels) as pi,
    ):
        for machine in pc, pi:
            shutil.copytree(supplies / "root", machine.root / "root", dirs_exist_ok=True)
            shutil.copytree(supplies / "srv", machine.root / "srv", dirs_exist_ok=True)
        yield Site(pc, pi)


def refusal(machine, script):
    done = machine.attempt(script)
    assert done.returncode != 0, done.stdout
    return done.stdout


def show(machine, unit, name):
    return machine(f"systemctl show --value --property={name} {unit}")


def runtimes(machine):
    found = machine("ls /opt/tandem/releases/*/lib/python*/site-packages")
    return re.findall(r"^(onnxruntime\w*)-", found, re.MULTILINE)


def test_what_cannot_work_is_refused_before_anything_changes(site):
    pi, listing = site.pi, "find /etc /opt /usr/local /var/lib/dpkg -printf '%p %T@\n' | md5sum"
    pi("mkdir /tmp/32; printf '#!/bin/sh\necho armhf' >/tmp/32/dpkg; chmod +x /tmp/32/dpkg")
    before = pi(listing)
    assert "64-bit" in refusal(pi, f"PATH=/tmp/32:$PATH {INSTALL} camera --join abc")
    assert "needs --join" in refusal(pi, f"{INSTALL} camera")
    assert "takes no --gpu" in refusal(pi, f"{INSTALL} camera --join abc --gpu")
    assert "as root" in refusal(
        pi, f"install {INSTALL} /tmp; runuser -u nobody /tmp/install.sh edge"
    )
    assert pi(listing) == before


def test_the_edge_installs(site):
    pc = site.pc
    said = pc(f"cd /root; {INSTALL} edge --detector blob.onnx --count-only")
    print(said)
    assert "https://10.77.0.1:8443" in said
    assert "Password: " in said
    site.token = pc(f"{AS_EDGE} account token {DASHBOARD} admin")
    assert wait_until(lambda: "blob.onnx" in json.dumps(site.api("/api/edge")))
    assert site.sql("SELECT value FROM preferences WHERE name = 'count_only'") == "('true',)"
    assert runtimes(pc) == ["onnxruntime"]
    assert show(pc, "mosquitto", "ActiveState") == "inactive"
    # From here on the user has a Mosquitto of their own.
    pc("systemctl enable --now mosquitto")


def test_two_cameras_join_from_one_machine(site):
    pi, code = site.pi, site.invite(CAMERAS[0])
    assert "no free camera" in refusal(pi, f"{INSTALL} camera --join {code}")
    print(pi(f"{INSTALL} camera --join {code} --source /srv/walker.mp4"))
    first = show(pi, "tandem-camera@front-gate", "MainPID")
    refusal(pi, f"{INSTALL} camera --join {code} --source /srv/walker.mp4")
    code = site.invite(CAMERAS[1])
    pi("cp /srv/walker.mp4 /srv/second.mp4")
    assert "no frames" in refusal(pi, f"{INSTALL} camera --join {code} --source usb:9")
    pi(f"{INSTALL} camera --join {code} --source /srv/second.mp4")
    site.see_frames()
    assert show(pi, "tandem-camera@front-gate", "MainPID") == first
    assert pi(f"stat -c %U /proc/{first}") == "tandem-camera"
    assert pi(f"ls /proc/{first}/root/etc/tandem/cameras") == "front-gate"


def test_a_hung_capture_call_ends_in_a_restart_and_stopping_still_works(site):
    pi, unit = site.pi, "tandem-camera@cafe-sud"

    def hang():
        """The clip is opened anew for each lap, and opening a pipe with no writer never ends."""
        pi("cd /srv; mkfifo -m644 pipe; mv pipe second.mp4")
        wait_until(lambda: "no frames" in show(pi, unit, "StatusText"), 90)
        pi("cd /srv; rm second.mp4; cp walker.mp4 second.mp4")

    hang()
    assert "no pictures are arriving" in refusal(pi, "tandem doctor")
    wait_until(lambda: show(pi, unit, "NRestarts") == "1", 120)
    assert "Watchdog timeout" in pi(f"journalctl --unit={unit}")
    site.see_frames()
    hang()
    pi(f"systemctl stop {unit}")
    assert show(pi, unit, "Result") == "success"
    pi(f"systemctl start {unit}")


def test_a_gpu_worker_joins_and_says_that_no_gpu_works(site):
    code = site.invite("Spare", "worker")
    said = site.pi(f"{INSTALL} worker --join {code} --gpu --detector /root/blob.onnx")
    assert "No GPU works" in said
    assert runtimes(site.pi) == ["onnxruntime_gpu"]
    wait_until(lambda: "Spare" in json.dumps(site.api("/api/edge")))


def test_all_comes_back_after_a_power_cut_a_reboot_and_a_new_address(site):
    site.pc.cut_power()
    run("ip", "-n", site.pc.network, "address", "flush", "dev", "eth0")
    run("ip", "-n", site.pc.network, "address", "add", "10.77.0.9/24", "dev", "eth0")
    site.pi.reboot()
    site.pc.boot()
    site.see_frames()
    for machine in site.pc, site.pi:
        wait_until(lambda it=machine: it.attempt("tandem doctor").returncode == 0, 90)
        print(machine("tandem doctor"))


def test_an_upgrade_keeps_settings_data_and_the_choice_of_gpu(site):
    pc, pi = site.pc, site.pi
    theirs = show(pc, "mosquitto", "MainPID")
    pc("sed -i '1i queue_capacity = 17 # mine' /etc/tandem/edge.toml")
    site.add_migration("newer", "CREATE TABLE newer (id INTEGER)")
    pi("echo '# newer' >> /root/tandem/tandem/camera.py")
    for machine, role in (pc, "edge"), (pi, "camera"):
        settings = machine("find /etc/tandem -type f -exec cat {} + | sort")
        old = machine("readlink /opt/tandem/current")
        assert "Password" not in machine(f"{INSTALL} {role}")
        assert machine("ls -d /opt/tandem/releases/*") == machine("readlink /opt/tandem/current")
        assert machine("readlink /opt/tandem/current") != old
        assert machine("find /etc/tandem -type f -exec cat {} + | sort") == settings
    assert site.sql("SELECT * FROM alembic_version") == "('newer',)"
    assert runtimes(pi) == ["onnxruntime_gpu"]
    assert show(pc, "mosquitto", "MainPID") == theirs != "0"
    site.see_frames()
    assert site.api("/api/edge")["status"]["queue_capacity"] == 17


def test_a_failed_upgrade_leaves_the_old_version_running_with_its_database(site):
    pc, state = site.pc, "readlink /opt/tandem/current; ls /opt/tandem/releases; cat /etc/tandem/*"
    before = pc(state)
    site.add_migration("broken", "DELETE FROM preferences")
    pc("cd /root; cp blob.onnx other.onnx; cp tandem/tandem/edge.py sound.py")
    pc("echo 'def open_edge(_): raise SystemExit(\"a bug\")' >> /root/tandem/tandem/edge.py")
    said = refusal(pc, f"{INSTALL} edge --detector /root/other.onnx")
    print(said)
    pc("cd /root/tandem; mv ../sound.py tandem/edge.py; rm migrations/versions/broken.py")
    assert "a bug" in said
    assert pc(state) == before
    assert site.sql("SELECT * FROM alembic_version") == "('newer',)"
    assert "count_only" in site.sql("SELECT name FROM preferences")
    site.see_frames()


def test_a_backup_of_the_running_edge_restores_it_after_a_purge(site):
    pc, edge = site.pc, show(site.pc, "tandem-edge", "MainPID")
    pc("tandem backup /root/site.zip; head -c 3000 /root/site.zip >/root/short.zip")
    assert pc("stat -c %a /root/site.zip") == "600"
    assert "cut short" in refusal(pc, "tandem restore /root/short.zip")
    assert show(pc, "tandem-edge", "MainPID") == edge

    pc(f"{INSTALL} --uninstall --purge")
    assert (
        pc("find /etc /opt /usr/local /var -name '*tandem*'; grep -c tandem /etc/passwd || :")
        == "0"
    )
    pc(f"{INSTALL} edge --detector /root/blob.onnx")
    assert site.api("/api/cameras") is None
    said = pc("tandem restore /root/site.zip")
    assert "edge.toml.from-backup" in said
    assert pc("ls /var/backups/tandem").startswith("before-restore-")
    site.see_frames()


def test_uninstalling_keeps_data_for_the_next_installation(site):
    pi = site.pi
    pi(f"tandem remove-camera {shlex.quote(CAMERAS[1])}")
    pi(f"{INSTALL} --uninstall")
    assert pi("systemctl list-units --all --state=running --no-legend 'tandem*'") == ""
    assert pi("find /opt /usr/local/bin /usr/local/lib /etc/systemd -name '*tandem*'") == ""
    assert pi("ls /var/lib/tandem-camera").split() == ["cafe-sud", "front-gate"]
    pi(f"{INSTALL} camera")
    assert runtimes(pi) == ["onnxruntime"]
    site.see_frames(CAMERAS[:1])
    assert show(pi, "tandem-camera@cafe-sud", "ActiveState") == "inactive"
    pi(f"{INSTALL} --uninstall --purge")
    assert show(site.pc, "mosquitto", "ActiveState") == "active"


def test_a_camera_builds_joins_and_tracks_on_arm64(site, supplies, tmp_path):
    """qemu runs programs, not systemd: this is install.sh's build, then the daemon by hand."""
    root, log = tmp_path / "arm64", tmp_path / "log"
    run("cp", "--archive", images.trixie_arm64(), root)
    shutil.copytree(supplies, root, dirs_exist_ok=True)
    settings = 'name = "Arm"\nsource = "/srv/walker.mp4"\nbroker.login = "/root/login.json"\n'
    (root / "root/camera.toml").write_text(settings)
    script = f"""
        source {INSTALL}
        read_options camera --join x
        check_system
        build_release /opt/release
        /opt/release/bin/python -c 'import platform as p; print(p.machine(), p.python_version())'
        /opt/release/bin/tandem join {site.invite("Arm")} /root/login.json
        exec /opt/release/bin/tandem camera /root/camera.toml
    """
    command = emulated(root, site.pi.network, images.wheels(), script)
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as camera:
        try:
            wait_until(lambda: camera.poll() is not None or "connected" in log.read_text(), 500)
            assert camera.poll() is None, log.read_text()
            assert "aarch64 3.13" in log.read_text()
            site.see_frames(["Arm"])
        finally:
            camera.kill()
    run("rm", "-rf", "--one-file-system", root)
