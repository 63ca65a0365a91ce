"""Which checks each daemon gets."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

from common.errors import TandemError
from common.settings import CameraSettings, DashboardSettings, EdgeSettings, WorkerSettings
from common.settings.broker import SiteBrokerSettings
from tandem.doctor import checks, machine
from tandem.doctor.findings import Finding, Verdict
from tandem.installation import services
from tandem.installation.services import Service
from tandem.installation.users import work_as
from tandem.supervised import NO_ANSWERS, WORKING

Visits = Iterator[tuple[str, list[Finding]]]


def as_installed() -> Visits:
    """Each service is tried as its own user, so that a wrong permission shows."""
    if not (present := services.installed()):
        raise TandemError(
            "nothing is installed here; name a file with --camera, --edge or --worker"
        )
    is_edge = services.EDGE in present
    yield _of_machine(is_edge, Path("/var/lib/tandem" if is_edge else "/var/lib/tandem-camera"))
    for service in present:
        state = service.state if service.running else None
        own = work_as(service, _of_daemon, service.kind, service.file, state)
        yield service.unit, [_check_unit(service, state), *own]


def by_hand(files: Mapping[str, Path]) -> Visits:
    """For each kind of daemon, its settings."""
    folder = EdgeSettings.read(files["edge"]).data_folder if "edge" in files else Path.home()
    yield _of_machine("edge" in files, folder)
    for kind, file in files.items():
        renewed = checks.check_own_certificates(folder) if kind == "edge" else ()
        yield str(file), [*_of_daemon(kind, file, None), *renewed]


def report(visits: Visits) -> bool:
    """Print the findings as they come. Returns whether none is a fault."""
    verdicts = set()
    for title, findings in visits:
        print(title, *findings, sep="\n", flush=True)
        verdicts |= {finding.verdict for finding in findings}
    return Verdict.FAULT not in verdicts


def _of_machine(is_edge: bool, folder: Path) -> tuple[str, list[Finding]]:
    found = machine.check_clock(is_edge), machine.check_disk(folder), machine.check_temperature()
    return "this machine", list(found)


def _of_daemon(kind: str, file: Path, state: str | None) -> list[Finding]:
    """`state` is what the daemon says of itself, if it is running."""
    logging.disable()  # the findings say it better
    try:
        return list(_findings(kind, file, state))
    except (TandemError, OSError) as error:
        return [Finding("settings", Verdict.FAULT, str(error), "See docs/settings.md.")]
    finally:
        logging.disable(logging.NOTSET)


def _findings(kind: str, file: Path, state: str | None) -> Iterator[Finding]:
    if kind == "broker":
        broker = SiteBrokerSettings.read(file)
        yield from checks.check_own_certificates(broker.data_folder)
        edge, dashboard = services.EDGE.file, services.DASHBOARD.file
        yield checks.check_one_store(
            {
                file.name: broker,
                edge.name: EdgeSettings.read(edge),
                dashboard.name: DashboardSettings.read(dashboard),
            }
        )
    elif kind == "dashboard":
        yield from checks.check_broker(DashboardSettings.read(file).broker)
    elif kind == "camera":
        camera = CameraSettings.read(file)
        yield checks.check_camera(camera.source, state)
        yield from checks.check_broker(camera.broker)
    else:
        host = EdgeSettings.read(file) if kind == "edge" else WorkerSettings.read(file)
        yield from checks.check_broker(host.broker)
        yield checks.check_detector(host.detector, host.detector_kind, host.detector_threads)


def _check_unit(service: Service, state: str | None) -> Finding:
    log = f"journalctl -e -u {service.unit}"
    if state is None:
        mend = f"See why with `sudo {log}`, then run `sudo systemctl restart {service.unit}`."
        return Finding("service", Verdict.FAULT, "it is not running", mend)
    if state == NO_ANSWERS:
        mend = "Run `sudo tandem doctor` on the edge, and see its load on the dashboard."
        return Finding("service", Verdict.FAULT, state, mend)
    if state not in ("", WORKING):
        return Finding("service", Verdict.FAULT, state, f"See the lines below, and `sudo {log}`.")
    if not service.enabled:
        mend = f"Run `sudo systemctl enable {service.unit}`."
        return Finding("service", Verdict.WARNING, "it will not start after a reboot", mend)
    restarts = service.show("NRestarts")
    return Finding("service", Verdict.OK, f"running, restarted by systemd {restarts} times")
