"""The life of a site, from install.sh to --purge, on two machines with a real systemd.

The tests are its chapters, and run in order. `pc` has Debian 12 and `pi` Debian 13. The cameras
play a clip, the detector is mostly a small generated one, and no GPU is present.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from subprocess import PIPE
from urllib.parse import quote

import pytest

from tandem.supervised import NO_BROKER
from tests.install import images
from tests.install.containers import Machine, cable, emulated, run
from tests.install.sites import AS_EDGE, DASHBOARD, Site, patiently
from tests.support.brokers import wait_until
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector

pytestmark = [pytest.mark.soak, pytest.mark.timeout(1800)]  # the first chapter builds the images

INSTALL = "/root/tandem/install.sh"
GATE, CAFE = CAMERAS = ["Front gate", 'Café "süd"']
PACKAGES = {
    "curl": "curl",
    "debootstrap": "debootstrap",
    "git": "git",
    "ip": "iproute2",
    "qemu-aarch64-static": "qemu-user-static",
    "systemd-nspawn": "systemd-container",
}
LEARNING = '[learning]\nround_every_s = 5\nfootage = ["/srv/short.mp4"]\nsample_clip = false'
# qemu runs programs, not systemd: this is install.sh's build, and then the daemon by hand.
ON_ARM64 = f"""
source {INSTALL}
read_options camera --join x
check_system
build_release /opt/release </dev/null
/opt/release/bin/python -c 'import platform as p; print(p.machine(), p.python_version())'
read -r code
/opt/release/bin/tandem join "$code" /root/login.json
/opt/release/bin/tandem camera /root/camera.toml
exit  # so that the camera is not process 1, which a crash would leave hanging
"""
OWN_PACKAGES = "/opt/tandem/current/lib/python*/site-packages"


@pytest.fixture(scope="module")
def supplies(tmp_path_factory):
    """What is copied onto each machine: this working tree, a clip and a detector."""
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if os.geteuid() != 0:
        give_up("the trial's containers need root")
    if missing := [package for name, package in PACKAGES.items() if not shutil.which(name)]:
        give_up(f"the trial needs: apt install {' '.join(missing)}")
    folder = tmp_path_factory.mktemp("supplies")
    git = "git", "-c", f"safe.directory={images.REPOSITORY}"  # under sudo it is another user's
    listed = run(*git, "ls-files", "-z", "-co", "--exclude-standard", cwd=images.REPOSITORY)
    for name in listed.split("\0"):
        if (file := images.REPOSITORY / name).is_file():
            (copy := folder / "root/tandem" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    (folder / "srv").mkdir()
    write_walker_clip(folder / "srv/walker.mp4", fps=5)
    write_walker_clip(folder / "srv/short.mp4", frames=20, size=(160, 120))
    write_blob_detector(folder / "root/blob.onnx")
    return folder


@pytest.fixture(scope="module")
def site(supplies, tmp_path_factory):
    folder, wheels = tmp_path_factory.mktemp("trial"), images.wheels()
    with (
        cable() as (near, far),
        Machine(images.debian("bookworm"), folder / "pc", near, "10.77.0.1", wheels) as pc,
        Machine(images.debian("trixie"), folder / "pi", far, "10.77.0.2", wheels) as pi,
    ):
        for machine in pc, pi:
            shutil.copytree(supplies / "root", machine.root / "root", dirs_exist_ok=True)
            shutil.copytree(supplies / "srv", machine.root / "srv", dirs_exist_ok=True)
        yield Site(pc, pi)


@pytest.fixture(scope="module", autouse=True)
def arm64(site, supplies, tmp_path_factory):
    """A camera that waits for its code. It builds slowly, so it starts before the first chapter."""
    folder = tmp_path_factory.mktemp("arm64")
    root, log = folder / "root", folder / "log"
    run("cp", "--archive", images.trixie_arm64(), root)
    shutil.copytree(supplies, root, dirs_exist_ok=True)
    settings = 'name = "Arm"\nsource = "/srv/walker.mp4"\nbroker.login = "/root/login.json"\n'
    (root / "root/camera.toml").write_text(settings)
    command = emulated(root, site.pi.network, images.wheels(), ON_ARM64)
    with (
        log.open("w") as out,
        subprocess.Popen(command, stdin=PIPE, stdout=out, stderr=out, text=True) as camera,
    ):
        yield camera, log
        camera.kill()
    run("rm", "-rf", "--one-file-system", root)


def runtimes(machine):
    return re.findall(r"^(onnxruntime\w*)-", machine(f"ls {OWN_PACKAGES}"), re.MULTILINE)


def test_what_cannot_work_is_refused_before_anything_changes(site):
    pi, listing = site.pi, "find /etc /opt /usr/local /var/lib/dpkg -printf '%p %T@\n' | md5sum"
    pi("mkdir /tmp/32; printf '#!/bin/sh\necho armhf' >/tmp/32/dpkg; chmod +x /tmp/32/dpkg")
    before = pi(listing)
    assert "64-bit" in pi.refusal(f"PATH=/tmp/32:$PATH {INSTALL} camera --join abc")
    assert "needs --join" in pi.refusal(f"{INSTALL} camera")
    assert "takes no --gpu" in pi.refusal(f"{INSTALL} camera --join abc --gpu")
    as_nobody = f"install {INSTALL} /tmp; runuser -u nobody /tmp/install.sh edge"
    assert "as root" in pi.refusal(as_nobody)
    assert pi(listing) == before


def test_the_edge_installs(site):
    pc, install = site.pc, f"cd /root; {INSTALL} edge --detector blob.onnx --count-only"
    pc("systemd-run --unit=other python3 -m http.server 8443")
    assert "cannot listen on 0.0.0.0:8443" in pc.refusal(install)
    site.port = 9443
    print(said := pc(f"{install} --port {site.port}"))
    assert "Building" not in said
    assert "https://10.77.0.1:9443" in said
    password = re.search("Password: (.+)", said)[1]
    assert site.curl("/sign-in", "--data", f"name=admin&password={password}").returncode == 0
    site.token = pc(f"{AS_EDGE} account token {DASHBOARD} admin")
    patiently(lambda: "blob.onnx" in json.dumps(site.api("/api/edge")))
    assert site.api("/api/preferences")["count_only"]
    assert runtimes(pc) == ["onnxruntime"]
    assert pc.show("mosquitto", "ActiveState") == "inactive"
    pc("systemctl enable --now mosquitto")  # from here on the user has one of their own


def test_a_service_cannot_read_anothers_keys(site):
    pc = site.pc
    pids = {it: pc.show(f"tandem-{it}", "MainPID") for it in ("broker", "edge", "dashboard")}
    key = "/var/lib/tandem/keys/broker/authority.key"
    ids = pc("echo --setuid=$(id -u tandem) --setgid=$(id -g tandem)")
    read = {it: f"nsenter --user --mount {ids} --target={pid} cat" for it, pid in pids.items()}
    assert "PRIVATE KEY" in pc(f"{read['broker']} {key}")
    for service in "edge", "dashboard":
        for path in key, f"/proc/{pids['broker']}/root{key}":
            assert "cat: " in pc.refusal(f"{read[service]} {path}")
    assert pc("find /etc/tandem /var/lib/tandem -type f -perm /o=rwx") == ""


def test_two_cameras_join_from_one_machine(site):
    pi, code = site.pi, site.invite(GATE)
    assert "no free camera" in pi.refusal(f"{INSTALL} camera --join {code}")
    print(pi(f"{INSTALL} camera --join {code} --source /srv/walker.mp4"))
    first = pi.show("tandem-camera@front-gate", "MainPID")
    assert "has been used" in pi.refusal(f"{INSTALL} camera --join {code} --source /srv/walker.mp4")
    code = site.invite(CAFE)
    pi("cp /srv/walker.mp4 /srv/second.mp4")
    assert "no frames" in pi.refusal(f"{INSTALL} camera --join {code} --source usb:9")
    pi(f"{INSTALL} camera --join {code} --source /srv/second.mp4")
    site.see_frames(*CAMERAS)
    assert pi.show("tandem-camera@front-gate", "MainPID") == first
    assert pi(f"stat -c %U /proc/{first}") == "tandem-camera"
    assert pi(f"ls /proc/{first}/root/etc/tandem/cameras") == "front-gate"


def test_counts_a_group_and_a_summary_pass_the_brokers_rules(site):
    start_s = time.time()
    site.change("PATCH", "/api/preferences", count_only=False)
    kerb = {"name": "Kerb", "start": [0.5, 0], "end": [0.5, 1]}
    site.change("PUT", f"/api/camera/layout?name={quote(GATE)}", lines=[kerb])
    site.change("POST", "/api/groups", name="Yard", cameras=CAMERAS, coordination="dmvf")

    def paces():
        return {(it["status"] or {}).get("pace") for it in site.api("/api/pacing")["cameras"]}

    patiently(lambda: paces() == {"slow", "fast"})
    patiently(site.crossings)
    patiently(lambda: any(event["snapshot"] for event in site.api("/api/events")["items"]))
    patiently(lambda: site.api("/api/pacing")["archive"]["stored"] >= 5)
    order = site.change("POST", "/api/summaries", from_s=start_s, until_s=time.time())
    path = f"/api/summaries/{order['token']}"
    patiently(lambda: site.api(path)["state"] != "waiting")
    assert b"ftyp" in site.curl(f"{path}/video", "--oauth2-bearer", site.token).stdout[:12]


def test_cameras_learn_together_and_the_edge_replays_the_result(site):
    site.pc(f"echo '{LEARNING}' >>/etc/tandem/edge.toml; systemctl restart tandem-edge")

    def replayed():
        versions = site.api("/api/learning/versions")["items"]
        assert not any(each["problem"] for each in versions), versions
        return any(each["scores"] for each in versions)

    patiently(replayed)
    site.change("POST", "/api/learning", action="pause")
    outcomes = [each["cameras"] for each in site.api("/api/learning/rounds")["items"]]
    assert any("averaged" in each.values() for each in outcomes)
    learners = site.api("/api/learning")["cameras"]
    assert any((each["status"] or {}).get("version") for each in learners)


def test_a_hung_capture_call_ends_in_a_restart_and_stopping_still_works(site):
    pi, unit = site.pi, "tandem-camera@cafe-sud"

    def hang():
        """The clip is opened anew for each lap, and opening a pipe with no writer never ends."""
        pi("cd /srv; mkfifo -m644 pipe; mv pipe second.mp4")
        patiently(lambda: "no frames" in pi.show(unit, "StatusText"))
        pi("cd /srv; rm second.mp4; cp walker.mp4 second.mp4")

    hang()
    assert "no pictures are arriving" in pi.refusal("tandem doctor")
    patiently(lambda: pi.show(unit, "NRestarts") == "1")
    assert "Watchdog timeout" in pi(f"journalctl --unit={unit}")
    site.see_frames(*CAMERAS)
    hang()
    pi(f"systemctl stop {unit}")
    assert pi.show(unit, "Result") == "success"
    pi(f"systemctl start {unit}")


def test_a_gpu_worker_joins_says_that_no_gpu_works_and_answers(site):
    code = site.invite("Spare", "worker")
    said = site.pi(f"{INSTALL} worker --join {code} --gpu --detector /root/blob.onnx")
    assert "No GPU works" in said
    assert runtimes(site.pi) == ["onnxruntime_gpu"]

    def answers():
        workers = (site.api("/api/edge")["status"] or {}).get("workers", [])
        return any(each["name"] == "Spare" and each["answered"] for each in workers)

    patiently(answers)


def test_all_comes_back_after_a_power_cut_a_reboot_and_a_new_address(site):
    counted = site.crossings()
    site.pc.cut_power()
    site.pc.move_to("10.77.0.9")
    site.pi.reboot()
    site.pc.boot()
    site.see_frames(*CAMERAS)
    assert site.crossings() >= counted > 0
    patiently(lambda: site.pi.show("tandem-worker", "StatusText") == "working")
    for machine in site.pc, site.pi:
        print(machine("tandem doctor"))


def test_an_upgrade_keeps_settings_data_and_the_choice_of_gpu(site):
    pc, pi, counted = site.pc, site.pi, site.crossings()
    theirs = pc.show("mosquitto", "MainPID")
    pc("sed -i '1i queue_capacity = 17 # mine' /etc/tandem/edge.toml")
    site.add_migration("newer", "CREATE TABLE newer (id INTEGER)")
    shutil.copytree(pc.root / "root/tandem", pi.root / "root/tandem", dirs_exist_ok=True)
    for machine, role in (pc, "edge"), (pi, "camera"):
        settings = machine("find /etc/tandem -type f -exec cat {} + | sort")
        old = machine("readlink /opt/tandem/current")
        assert "Password" not in machine(f"{INSTALL} {role}")
        assert machine("ls -d /opt/tandem/releases/*") == machine("readlink /opt/tandem/current")
        assert machine("readlink /opt/tandem/current") != old
        assert machine("find /etc/tandem -type f -exec cat {} + | sort") == settings
    assert site.sql("SELECT * FROM alembic_version") == "('newer',)"
    assert runtimes(pi) == ["onnxruntime_gpu"]
    assert pc.show("mosquitto", "MainPID") == theirs != "0"
    site.see_frames(*CAMERAS)
    assert site.api("/api/edge")["status"]["queue_capacity"] == 17
    assert site.crossings() >= counted


def test_a_failed_upgrade_leaves_the_old_version_running_with_its_database(site):
    pc, state = site.pc, "readlink /opt/tandem/current; ls /opt/tandem/releases; cat /etc/tandem/*"
    before = pc(state)
    site.add_migration("broken", "DELETE FROM preferences")
    pc("cd /root; cp blob.onnx other.onnx")
    pc("echo 'def open_edge(_): raise SystemExit(\"a bug\")' >> /root/tandem/tandem/edge.py")
    print(said := pc.refusal(f"{INSTALL} edge --detector /root/other.onnx"))
    assert "a bug" in said
    assert pc(state) == before
    assert site.sql("SELECT * FROM alembic_version") == "('newer',)"
    assert "count_only" in site.sql("SELECT name FROM preferences")
    site.see_frames(*CAMERAS)


def test_a_camera_builds_joins_and_tracks_on_arm64(site, arm64):
    camera, log = arm64
    camera.stdin.write(site.invite("Arm") + "\n")
    camera.stdin.flush()
    wait_until(lambda: camera.poll() is not None or "connected" in log.read_text(), 1500)
    assert camera.poll() is None, log.read_text()
    assert "aarch64 3.13" in log.read_text()
    site.see_frames("Arm")
    camera.kill()


def test_a_backup_of_the_running_edge_moves_it_to_another_machine(site):
    pc, pi, counted = site.pc, site.pi, site.crossings()
    edge = pc.show("tandem-edge", "MainPID")
    pc("tandem backup /root/site.zip; head -c 3000 /root/site.zip >/root/short.zip")
    assert pc("stat -c %a /root/site.zip") == "600"
    assert "cut short" in pc.refusal("tandem restore /root/short.zip")
    assert pc.show("tandem-edge", "MainPID") == edge

    pc(f"{INSTALL} --uninstall --purge")
    assert pc("find /etc /opt /usr/local /var -name '*tandem*'") == ""
    assert "tandem" not in pc("cat /etc/passwd /etc/group")
    assert pc.show("mosquitto", "ActiveState") == "active"

    images.copy_weights(pi)
    assert "detr takes" in pi(f"{INSTALL} edge")
    pi(f"{INSTALL} edge --detector /root/blob.onnx")
    site.edge, site.port = pi, 8443
    assert b"sign in" in site.curl("/api/cameras", "--oauth2-bearer", site.token).stdout
    shutil.copy(pc.root / "root/site.zip", pi.root / "root")
    assert "edge.toml.from-backup" in pi("tandem restore /root/site.zip")
    assert pi("ls /var/backups/tandem").startswith("before-restore-")
    site.see_frames(*CAMERAS)
    assert site.crossings() >= counted


def test_a_removed_camera_is_cut_off(site):
    pi = site.pi
    site.change("DELETE", f"/api/member?name={quote(CAFE)}")
    patiently(lambda: pi.show("tandem-camera@cafe-sud", "StatusText") == NO_BROKER)
    site.see_frames(GATE)
    pi(f"tandem remove-camera {shlex.quote(CAFE)}")


def test_a_camera_needs_a_new_code_for_a_new_authority(site):
    pi = site.pi
    pi("systemctl stop tandem-{broker,edge,dashboard}; rm -r /var/lib/tandem/keys")
    pi(f"{INSTALL} edge")
    # The edge has moved, and mDNS finds it only by the pinned authority, so it is out of reach.
    assert "a new code" in pi.refusal("tandem doctor")
    pi(f"{INSTALL} camera --join {site.invite(GATE)} --source /srv/walker.mp4")
    site.see_frames(GATE)


def test_uninstalling_keeps_data_for_the_next_installation(site):
    pi, counted = site.pi, site.crossings()
    pi(f"{INSTALL} --uninstall")
    assert pi("systemctl list-units --all --state=running --no-legend 'tandem*'") == ""
    assert pi("find /opt /usr/local/bin /usr/local/lib /etc/systemd -name '*tandem*'") == ""
    assert "Password" not in pi(f"{INSTALL} edge; {INSTALL} camera")
    assert runtimes(pi) == ["onnxruntime"]
    site.see_frames(GATE)
    assert site.crossings() >= counted
    assert pi.show("tandem-camera@cafe-sud", "ActiveState") == "inactive"
    pi(f"{INSTALL} --uninstall --purge")
    assert pi("find /etc /opt /usr/local /var -name '*tandem*'") == ""
