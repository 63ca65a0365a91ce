"""`tandem broker`, `tandem site` and `tandem join`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from common.errors import TandemError
from tandem.commands.dashboard import File, open_site
from tandem.signals import exit_on_signals

if TYPE_CHECKING:
    from common.messages.status import EdgeStatus
    from common.settings import BrokerSettings

app = typer.Typer()
site = typer.Typer(help="Set the edge up, and say who may connect to it.", no_args_is_help=True)
app.add_typer(site, name="site")

BrokerFile = Annotated[Path, typer.Argument(metavar="FILE", help="The broker's settings, as TOML.")]
Name = Annotated[str, typer.Argument(help="The name of the camera, worker or listener.")]
Role = Annotated[
    Literal["camera", "worker", "listener"],
    typer.Option(help="A listener may only read events and counts."),
]

FIRST_ACCOUNT = "admin"
SURVEY_S = 2.0


@app.command()
def broker(file: BrokerFile) -> None:
    """Run Tandem's own Mosquitto, and keep its rules and the certificates up to date."""
    exit_on_signals()
    from common.logs import start_logging
    from common.settings.broker import SiteBrokerSettings
    from common.watchdog import Watchdog
    from edge.trust.broker import Broker

    settings, watchdog = SiteBrokerSettings.read(file), Watchdog()
    start_logging("broker", settings.log_level)
    with Broker(settings) as running:
        while True:
            watchdog.feed()
            running.turn()


@app.command()
def join(
    code: Annotated[str, typer.Argument(help="From Add camera, or `tandem site invite`.")],
    login_file: Annotated[Path, typer.Argument(help="Where to write it, for `broker.login`.")],
    role: Role = "camera",
    edge: Annotated[str | None, typer.Option(help="Its address, if the code's fail.")] = None,
) -> None:
    """Trade a join code for a login on the edge's broker, and print the name that it is for."""
    from common import joining
    from common.files import private_file

    parsed = joining.JoinCode.read(code)
    with private_file(login_file) as stream:  # refuses a bad path before the code is spent
        name, login = joining.join(parsed, role, edge)
        stream.write(login.model_dump_json(indent=2))
    print(name)


@site.command()
def setup(file: BrokerFile) -> None:
    """Make whatever is missing of the database, the certificates and the services' logins."""
    from common.settings.broker import SiteBrokerSettings
    from edge.store.database import migrate, open_store
    from edge.trust.keys import Keys

    settings = SiteBrokerSettings.read(file)
    migrate(open_store(settings))
    Keys(settings.data_folder).set_up(settings)


@site.command()
def welcome(file: File) -> None:
    """Print the dashboard's address and, if there is no admin yet, a first sign-in."""
    import secrets

    from common.discovery import addresses_of
    from edge.store import accounts
    from edge.trust.certificates import shown_fingerprint
    from edge.trust.keys import Keys

    settings, store = open_site(file)
    certificate = Keys(settings.data_folder).server("dashboard")
    if not certificate.exists():
        raise TandemError("the site has no certificates; run `tandem site setup` first")
    for address in addresses_of(settings.host):
        print(f"Dashboard: https://{address}:{settings.port}")
    print("Your browser will warn that it does not know the certificate. Check that its SHA-256 is")
    print(shown_fingerprint(certificate))
    if "admin" not in accounts.roles(store).values():
        password = secrets.token_urlsafe(15)
        accounts.add_account(store, FIRST_ACCOUNT, password)
        print(f"Name: {FIRST_ACCOUNT}\nPassword: {password}")
        print("The password is not shown again. Change it on the Account page.")


@site.command()
def invite(
    file: File,
    name: Name,
    role: Role = "camera",
    code_only: Annotated[bool, typer.Option("--code-only", help="Print just the code.")] = False,
) -> None:
    """Print the line that lets one new machine join, once, within an hour."""
    from pydantic import TypeAdapter, ValidationError

    from common.topics import CameraName
    from common.validation import explain
    from edge.trust import invitations

    try:
        TypeAdapter(CameraName).validate_python(name)
    except ValidationError as error:
        raise TandemError(f"name: {explain(error)}") from None
    settings, store = open_site(file)
    edge, cameras = _survey(settings.broker) if role == "camera" else (None, 0)
    invitation = invitations.invite(settings, store, role, name, edge, cameras)
    for warning in invitation.warnings:
        print(warning, file=sys.stderr)
    print(invitation.code if code_only else invitation.command)


@site.command()
def members(file: File) -> None:
    """Print the role and name of each that may connect to the broker."""
    from edge.store import members

    for member in members.members(open_site(file)[1]):
        print(f"{member.role}\t{member.name}")


@site.command()
def remove(file: File, name: Name, role: Role = "camera") -> None:
    """Cut one off from the broker, and withdraw its unused code. What it reported stays."""
    from edge.store.members import remove_member

    if not remove_member(open_site(file)[1], role, name):
        raise TandemError(f"there is no {role} named {name!r}")


def _survey(broker: "BrokerSettings") -> "tuple[EdgeStatus | None, int]":
    """The edge's latest heartbeat, and how many cameras are live."""
    from common.link import Link
    from common.messages.status import CameraStatus, EdgeStatus

    with Link(broker, [EdgeStatus, CameraStatus]) as link:
        time.sleep(SURVEY_S)
        heard = [message for message, _ in reversed(link.receive())]
    edge = next((each for each in heard if isinstance(each, EdgeStatus)), None)
    return edge, len({each.camera for each in heard if isinstance(each, CameraStatus)})
