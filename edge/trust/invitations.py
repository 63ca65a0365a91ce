"""The edge's side of joining: making a code, and trading it for a login."""

import secrets
import shlex
import socket
from dataclasses import dataclass

from sqlalchemy import Engine

from common.discovery import addresses_of
from common.errors import TandemError
from common.joining import SECRET_BYTES, Admission, JoinCode, JoinRequest, Role
from common.messages.status import EdgeStatus
from common.pinning import fingerprint
from common.settings import DashboardSettings
from edge.store import members
from edge.trust import mosquitto
from edge.trust.keys import Keys, new_password

FULL_LOAD = 0.9  # beyond this, waits in a queue grow steeply


@dataclass(frozen=True)
class Invitation:
    code: str
    command: str
    valid_s: int
    warnings: list[str]


def invite(
    settings: DashboardSettings,
    store: Engine,
    role: Role,
    name: str,
    edge: EdgeStatus | None = None,
    live_cameras: int = 0,
) -> Invitation:
    """A code for one newcomer. It replaces any earlier code for that name."""
    authority = Keys(settings.data_folder).authority
    if not authority.exists():
        raise TandemError("nothing can join a demo, or an edge that `install.sh` has not set up")
    addresses = tuple(map(socket.gethostbyname, addresses_of(settings.host)))
    secret = secrets.token_bytes(SECRET_BYTES)
    code = str(JoinCode(fingerprint(authority.read_text()), secret, settings.port, addresses))
    members.add_invitation(store, role, name, secret.hex())

    warnings = []
    if any((it.role, it.name) == (role, name) for it in members.members(store)):
        warnings.append(f"A {role} of this name has joined. Using the code cuts that one off.")
    elif role == "camera" and edge and (crowding := _crowding(edge.load, live_cameras)):
        warnings.append(crowding)
    installing = ["sudo", "./install.sh", role, "--join", code]
    listening = ["tandem", "join", code, "login.json", "--role", role]
    command = shlex.join(listening if role == "listener" else installing)
    return Invitation(code, command, members.INVITATION_S, warnings)


def admit(settings: DashboardSettings, store: Engine, request: JoinRequest) -> Admission:
    password = new_password()
    name = members.redeem(store, request.secret, request.role, mosquitto.password_hash(password))
    return Admission(
        name=name,
        port=settings.broker.port,
        username=mosquitto.username(request.role, name),
        password=password,
    )


def _crowding(load: float, cameras: int) -> str | None:
    """Takes the newcomer to ask as much as the average camera does now."""
    if not cameras or (expected := load * (cameras + 1) / cameras) <= FULL_LOAD:
        return None
    return (
        f"The detector is busy {load:.0%} of the time, and one more camera would ask for about "
        f"{expected:.0%}. Every camera would get fewer or later answers. "
        "Add a worker or a GPU, or raise alpha."
    )
