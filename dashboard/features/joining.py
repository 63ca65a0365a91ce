"""Adding cameras and workers, and cutting them off."""

from werkzeug.exceptions import NotFound

from common.joining import Role
from common.topics import CameraName
from dashboard import guards
from dashboard.feature import Feature, Page
from dashboard.fleet import Fleet
from dashboard.routes import Model
from dashboard.site import Site
from edge.store import members
from edge.store.accounts import Credential
from edge.trust import invitations
from edge.trust.invitations import Invitation

feature = Feature(
    pages=[Page("/add-camera", "Add camera", "joining/page.js", "joining/page.css", menu_order=90)]
)


class Newcomer(Model):
    name: CameraName
    role: Role = "camera"


class Joined(Newcomer):
    joined_s: float


@feature.route("POST", "/api/invitations")
def invite(site: Site, fleet: Fleet, body: Newcomer) -> Invitation:
    """Make a join code, which works once. It replaces any earlier code for that name."""
    live = sum(fleet.status(name) is not None for name in fleet.heard_names())
    edge = fleet.edge().status
    return invitations.invite(site.settings, site.store, body.role, body.name, edge, live)


@feature.route("GET", "/api/members")
def list_members(site: Site, caller: Credential) -> list[Joined]:
    """The cameras, workers and listeners that may connect to the broker. For admins."""
    guards.check_admin(caller)
    found = members.members(site.store)
    return [Joined(name=it.name, role=it.role, joined_s=it.joined_s) for it in found]


@feature.route("DELETE", "/api/member")
def remove_member(site: Site, name: CameraName, role: Role = "camera") -> None:
    """Cut a member off from the broker, and withdraw its unused code. What it reported stays."""
    if not members.remove_member(site.store, role, name):
        raise NotFound(f"there is no {role} named {name!r}")
