"""Setting a machine up as the edge, a camera or a worker. What can fail early, does."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from common.errors import TandemError
from common.sample import sample_clip
from edge.store.database import migrate, open_store
from edge.store.preferences import change_preferences
from tandem.doctor.checks import check_detector
from tandem.doctor.findings import Verdict
from tandem.installation import files, finding, services
from tandem.installation.releases import COMMAND, THIS, change_over, set_up_site
from tandem.installation.services import (
    BROKER,
    CURRENT,
    DASHBOARD,
    EDGE,
    SETTINGS,
    SITE,
    WORKER,
    Service,
    call,
)
from tandem.installation.users import work_as

DETECTORS = Path("/usr/local/share/tandem")
HIDDEN_FROM_SERVICES = ("/home", "/root", "/tmp", "/var/tmp", SETTINGS)
DASHBOARD_PORT = 8443


@dataclass(frozen=True)
class Wishes:
    """What install.sh was told. It has seen to it that each fits the role."""

    code: str | None = None
    edge: str | None = None
    source: str | None = None
    detector: str | None = None
    detector_kind: str | None = None
    count_only: bool = False
    port: int | None = None  # the dashboard's


def install(role: str, wishes: Wishes) -> None:
    services.need_root()
    call("systemd-sysusers", THIS / "systemd/sysusers.conf")
    SETTINGS.mkdir(exist_ok=True)
    {"edge": _edge, "camera": _camera, "worker": _worker}[role](wishes)
    print("Tandem is running. Check on it with: sudo tandem doctor")


def remove_camera(name: str) -> None:
    services.need_root()
    names = _camera_names()
    if (instance := files.instance_for(name, names)) not in names:
        present = ", ".join(map(repr, names.values())) or "none"
        raise TandemError(f"this machine has no camera {name!r}; it has {present}")
    service = services.camera_service(instance)
    services.systemctl("disable", "--now", services=[service])
    shutil.rmtree(service.file.parent)
    # A source set on the dashboard may hold a password. Unconfirmed counts stay, beside it.
    for source in Path("/var/lib/tandem-camera", instance).rglob("source.json"):
        source.unlink()


def _edge(wishes: Wishes) -> None:
    is_new = not EDGE.file.exists()
    question = "Keep counts only, and store no pictures? You can change this later"
    count_only = wishes.count_only or (is_new and sys.stdin.isatty() and typer.confirm(question))
    call("install", "-d", "-m700", "-otandem", "-gtandem", "/var/lib/tandem")
    detector = _prepare_detector(EDGE, wishes)
    if is_new:
        _fetch_sample_clip()

    def configure() -> None:
        if is_new:
            login = "/var/lib/tandem/keys/{}/login.json".format
            files.update(BROKER)
            files.update(EDGE, broker={"login": login("edge")})
            listening = {"host": "0.0.0.0", "port": DASHBOARD_PORT}
            files.update(DASHBOARD, **listening, broker={"login": login("dashboard")})
        if detector:
            files.update(EDGE, **detector)
        if wishes.port:
            files.update(DASHBOARD, port=wishes.port)
        if count_only:
            work_as(EDGE, _keep_counts_only)

    if is_new or detector or count_only or wishes.port or _needs_change(SITE):
        change_over(configure, SITE)
    else:
        set_up_site()
        services.start(SITE, working=[EDGE])
    print(call(COMMAND, "site", "welcome", DASHBOARD.file, user=DASHBOARD.user))


def _camera(wishes: Wishes) -> None:
    present = services.cameras()
    if wishes.source and not wishes.code:
        raise TandemError("--source goes with --join; change a camera's source on the dashboard")
    if not (present or wishes.code):
        raise TandemError("no camera is set up here yet: add --join CODE, from the dashboard")
    source = _find_source(wishes.source) if wishes.code else None
    if _needs_change(present):
        change_over(lambda: None, () if any(each.enabled for each in present) else present)
    if source:
        name, login = _join("camera", wishes)
        service = services.camera_service(files.instance_for(name, _camera_names()))
        _start_member(service, login, name=name, source=source)
        print(f"{name} is {service.unit}. Its frames arrive, and the edge answers them.")


def _worker(wishes: Wishes) -> None:
    present = [WORKER] if WORKER.file.exists() else []
    if not (present or wishes.code):
        raise TandemError("no worker is set up here yet: add --join CODE, from the dashboard")
    detector = _prepare_detector(WORKER, wishes)
    if wishes.code:
        if _needs_change(()):
            change_over(lambda: None, ())
        name, login = _join("worker", wishes)
        _start_member(WORKER, login, name=name, **detector)
    elif detector or _needs_change(present):
        change_over(lambda: files.update(WORKER, **detector), present)


def _needs_change(own: Sequence[Service]) -> bool:
    """Whether another release is current, or the role's services are all switched off."""
    return CURRENT.resolve() != THIS or (bool(own) and not any(each.enabled for each in own))


def _fetch_sample_clip() -> None:
    """Learning tries each new policy on it, and the site may have no internet by then."""
    try:
        work_as(EDGE, sample_clip)
    except TandemError:
        print("The sample clip is out of reach. Learning needs it, or footage: docs/learning.md")


def _keep_counts_only() -> None:
    store = open_store(services.site_settings())
    migrate(store)
    change_preferences(store, {"count_only": True})
    store.dispose()


def _prepare_detector(service: Service, wishes: Wishes) -> dict[str, str | None]:
    """Fetch and try the detector while the old release runs. Returns the settings to change."""
    changes: dict[str, str | None] = {}
    if wishes.detector:
        changes["detector"] = _within_reach(wishes.detector)
    if wishes.detector or wishes.detector_kind:
        changes["detector_kind"] = wishes.detector_kind
    wanted = files.read(service).unwrap() | changes
    owner = f"-o{service.user}", f"-g{service.user}"
    call("install", "-d", "-m700", *owner, f"/var/cache/{service.user}")
    print("Preparing the detector", flush=True)
    found = work_as(
        service, check_detector, wanted.get("detector", "detr"), wanted.get("detector_kind")
    )
    if found.verdict is Verdict.FAULT:
        raise TandemError(found.text)
    print(f"{found.text}. {found.mend}".strip())
    return changes


def _within_reach(detector: str) -> str:
    """A file is copied to where services can read it. Others of its name stay, for a way back."""
    if detector in ("detr", "faster-rcnn") or not (file := Path(detector).expanduser()).is_file():
        return detector
    with file.open("rb") as content:
        copy = DETECTORS / file_digest(content, "sha256").hexdigest()[:12] / file.name
    if file.resolve() != copy:
        call("install", "-D", "-m644", file.resolve(), copy)
    return str(copy)


def _find_source(given: str | None) -> str:
    """Before joining, since that uses up the code."""
    taken = [str(files.read(service).get("source", "")) for service in services.cameras()]
    source = given or next(iter(finding.attached_cameras(taken)), None)
    if source is None and sys.stdin.isatty():
        source = typer.prompt("No free camera is attached. A stream's address, as in rtsp://...")
    if source is None:
        raise TandemError(
            "no free camera is attached: check its cable, or add --source rtsp://... for a stream"
        )
    if not source.startswith("/dev/") and (file := Path(source).expanduser()).exists():
        source = str(file.resolve())
        if any(file.resolve().is_relative_to(folder) for folder in HIDDEN_FROM_SERVICES):
            raise TandemError(f"services cannot see {source}; move it to /srv")
    width, height = work_as(services.camera_service("new"), finding.picture_size, source)
    print(f"The camera gives frames of {width}x{height}", flush=True)
    return source


def _camera_names() -> dict[str, str]:
    return {each.instance: str(files.read(each).get("name")) for each in services.cameras()}


def _join(role: str, wishes: Wishes) -> tuple[str, str]:
    """The name that the edge knows this member by, and its login."""
    edge = ("--edge", wishes.edge) if wishes.edge else ()
    with TemporaryDirectory() as folder:
        login = Path(folder, "login.json")
        name = call(COMMAND, "join", f"--role={role}", *edge, "--", wishes.code, login)
        return name, login.read_text()


def _start_member(service: Service, login: str, **values: object) -> None:
    file = service.file.with_name("login.json")
    files.write(service, file, login)
    files.update(service, **values, broker={"login": str(file)})
    services.systemctl("stop", services=[service])
    services.systemctl("enable", services=[service])
    try:
        services.start([service], working=[service])
    except TandemError as error:
        advice = "It has joined and keeps trying. For the cause, run: sudo tandem doctor"
        raise TandemError(f"{error}\n{advice}") from None
