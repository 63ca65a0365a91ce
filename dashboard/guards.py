"""Checks of a request's host, origin and role, and the headers that keep other websites out."""

import ipaddress
import re
import socket

from flask import Response
from werkzeug.exceptions import BadRequest, Forbidden
from werkzeug.wrappers import Request

from common.settings import DashboardSettings
from edge.store.accounts import Credential

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# All that a viewer may change.
OWN_ACCOUNT_PATHS = ("/api/session", "/api/password", "/api/tokens", "/api/tokens/<token_id>")
# No website can have a name under these, nor a name without a dot.
PRIVATE_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa")

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
        "img-src 'self' blob:; media-src 'self' blob:; connect-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def check_host(request: Request, settings: DashboardSettings) -> None:
    """Refuse a name that a website could have pointed at this machine (DNS rebinding)."""
    name = re.sub(r":\d+$", "", request.host).strip("[]").removesuffix(".").lower()
    own_names = settings.host, socket.gethostname(), *settings.host_names
    if name in (own.encode("idna").decode().removesuffix(".").lower() for own in own_names):
        return
    if re.fullmatch(r"[\w-]+", name) or name.endswith(PRIVATE_SUFFIXES):
        return
    try:
        ipaddress.ip_address(name)
    except ValueError:
        raise BadRequest(
            f"the dashboard does not answer to the name {name!r}; "
            "use its address, or add the name to `host_names` in its settings"
        ) from None


def check_origin(request: Request) -> None:
    """Refuse what a page of another site sent. Programs send no origin, and pass."""
    if request.origin is not None and request.origin.partition("://")[2] != request.host:
        raise Forbidden("this request came from another site")


def check_own_script(request: Request) -> None:
    """A cookie comes with any page's request, but no other site's page can add a header."""
    if "X-Requested-With" not in request.headers:
        raise Forbidden("a change needs an API token, or the header X-Requested-With")


def check_admin(caller: Credential) -> None:
    if caller.role != "admin":
        raise Forbidden("This takes an admin. A viewer may look, but change nothing.")


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
