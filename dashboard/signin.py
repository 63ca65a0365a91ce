"""Who is asking: sessions in a cookie, API tokens, and the two ways to sign in."""

import math
import re
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

from flask import Blueprint, Response, render_template, request
from sqlalchemy import Engine
from werkzeug.exceptions import HTTPException, TooManyRequests, Unauthorized
from werkzeug.wrappers import Request

from common.errors import TandemError
from common.settings import DashboardSettings
from dashboard.throttle import Throttle
from edge.store import accounts
from edge.store.accounts import Credential

LINK_ACCOUNT = "demo"
LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")  # browsers read //host and /\host as another site

FAILURE_WINDOW_S = 300
FAILURES_BY_ADDRESS = 5
FAILURES_BY_NAME = 20  # more, so that one bad neighbour cannot lock an account out


def sign_in_path(settings: DashboardSettings) -> str:
    """The path and query of a link whose GET signs a browser in.

    It works until the next link is made for the same port. Without this call there is none.
    """
    key = secrets.token_urlsafe(24)
    settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _key_file(settings).touch(mode=0o600)
    _key_file(settings).write_text(key)
    return f"/sign-in/link?key={key}"


class Gate:
    def __init__(self, settings: DashboardSettings, store: Engine) -> None:
        self._store = store
        self._key_file = _key_file(settings)
        # A cookie goes to every port of its host, so two dashboards need two names.
        self._cookie = f"tandem_session_{settings.port}"
        self._by_address = Throttle(FAILURES_BY_ADDRESS, FAILURE_WINDOW_S)
        self._by_name = Throttle(FAILURES_BY_NAME, FAILURE_WINDOW_S)
        self._one_check = threading.Lock()  # a check takes 32 MB, and its count must not race

        self.blueprint = Blueprint("signin", __name__)
        self.blueprint.add_url_rule("/sign-in", "sign_in", self._sign_in, methods=["GET", "POST"])
        self.blueprint.add_url_rule("/sign-in/link", "follow_link", self._follow_link)

    def identify(self, asking: Request) -> Credential | None:
        if asking.authorization and asking.authorization.type == "bearer":
            return accounts.find_credential(self._store, "token", asking.authorization.token or "")
        secret = asking.cookies.get(self._cookie)
        return accounts.find_credential(self._store, "session", secret) if secret else None

    def check_password(self, name: str, password: str) -> None:
        """Raise unless the password is right. Wrong ones are throttled by address and by name."""
        limits = [
            (self._by_address, request.remote_addr or ""),
            (self._by_name, accounts.fold(name)[: accounts.LONGEST_NAME]),
        ]
        with self._one_check:
            now_s = time.monotonic()
            if wait_s := math.ceil(max(limit.wait_s(key, now_s) for limit, key in limits)):
                raise TooManyRequests(
                    f"Too many wrong passwords. Try again in {wait_s} seconds.", retry_after=wait_s
                )
            if not accounts.password_matches(self._store, name, password):
                for limit, key in limits:
                    limit.count(key, now_s)
                raise Unauthorized("The name or the password is wrong.")

    def _sign_in(self) -> Response:
        if request.method != "POST":
            return _form()
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            self.check_password(name, password)
        except HTTPException as refusal:
            return _form(refusal)
        return self._admit(name)

    def _follow_link(self) -> Response:
        key = self._key_file.read_bytes() if self._key_file.exists() else b""
        if not (key and secrets.compare_digest(key, request.args.get("key", "").encode())):
            return _form(Unauthorized("This link does not work any more."))
        with suppress(TandemError):  # it exists from the link's first use on
            accounts.add_account(self._store, LINK_ACCOUNT, None)
        return self._admit(LINK_ACCOUNT)

    def _admit(self, name: str) -> Response:
        wanted = request.args.get("next", "")
        response = Response(status=303)
        response.location = wanted if LOCAL_PATH.fullmatch(wanted) else "/"
        response.set_cookie(
            self._cookie,
            accounts.issue(self._store, name, "session"),
            max_age=accounts.SESSION_S,
            httponly=True,
            samesite="Lax",
            secure=request.is_secure,
        )
        return response


def _key_file(settings: DashboardSettings) -> Path:
    return settings.data_folder / f"sign-in-link-{settings.port}.key"


def _form(refusal: HTTPException | None = None) -> Response:
    if refusal is None:
        return Response(render_template("sign_in.html", title="Sign in"))
    page = render_template("sign_in.html", title="Sign in", refusal=refusal.description)
    return Response(page, refusal.code, refusal.get_headers())
